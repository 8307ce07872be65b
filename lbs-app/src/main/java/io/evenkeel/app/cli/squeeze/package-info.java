/** {@code evenkeel squeeze}: starts a squeeze test, keeps it alive, and prints what it found. */
@NullMarked
package io.evenkeel.app.cli.squeeze;

import org.jspecify.annotations.NullMarked;
