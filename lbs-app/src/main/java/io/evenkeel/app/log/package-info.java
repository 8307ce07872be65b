/** How the log is written. Its levels and its one appender are in logback.xml, and flags change them. */
@NullMarked
package io.evenkeel.app.log;

import org.jspecify.annotations.NullMarked;
