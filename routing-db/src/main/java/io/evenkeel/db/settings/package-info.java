/** A service's effective settings as JSON. Stored configuration and routing tables both hold them in this form. */
@NullMarked
package io.evenkeel.db.settings;

import org.jspecify.annotations.NullMarked;
