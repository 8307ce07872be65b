/**
 * The one model of what is wrong, which the dashboard, the commands, the log, the metrics and the alerts all show. To report
 * something new, add a {@link io.evenkeel.api.trouble.TroubleKind}, and return a {@link io.evenkeel.api.trouble.Trouble} for as long
 * as it lasts. The worker works out since when, and when it ended.
 */
@NullMarked
package io.evenkeel.api.trouble;

import org.jspecify.annotations.NullMarked;
