/** Runs squeeze tests on a service's owner: operators' requests, the deadlines, the log and the report. */
@NullMarked
package io.evenkeel.core.squeeze;

import org.jspecify.annotations.NullMarked;
