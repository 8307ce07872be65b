/** How the log is written. {@link DefaultLogging} sets its levels and its one appender, and flags change them. */
@NullMarked
package io.evenkeel.app.cli.log;

import org.jspecify.annotations.NullMarked;
