/** Finds the endpoints of services that do not register by reporting. When a source fails, its last list stands. */
@NullMarked
package io.evenkeel.sources;

import org.jspecify.annotations.NullMarked;
