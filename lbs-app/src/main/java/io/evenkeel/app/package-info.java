/** The entry point of the {@code evenkeel} program. It lists the commands and turns their failures into one line. */
@NullMarked
package io.evenkeel.app;

import org.jspecify.annotations.NullMarked;
