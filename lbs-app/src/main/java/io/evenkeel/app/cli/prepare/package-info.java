/** The run that the JVM learns from, so that later starts are faster. The launcher does the rest. */
@NullMarked
package io.evenkeel.app.cli.prepare;

import org.jspecify.annotations.NullMarked;
