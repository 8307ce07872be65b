/** The commands that show what is happening, and why. They print what the HTTP API answers, as tables or as it is. */
@NullMarked
package io.evenkeel.app.cli.status;

import org.jspecify.annotations.NullMarked;
