/** Serves the dashboard's files from the jar. The page itself is plain ES modules among this package's resources, and reads the same HTTP API as the commands. */
@NullMarked
package io.evenkeel.app.admin.dashboard;

import org.jspecify.annotations.NullMarked;
