/**
 * The agent, which reports for processes that cannot be changed; start at {@link io.evenkeel.agent.Agent}. A {@code
 * MonitoredEndpoint} watches its {@code MonitoredProcess} and samples each {@code FigureSource} on a thread of its
 * own, so that one that hangs does not silence the others. It must stay small, since it runs beside every server.
 */
@NullMarked
package io.evenkeel.agent;

import org.jspecify.annotations.NullMarked;
