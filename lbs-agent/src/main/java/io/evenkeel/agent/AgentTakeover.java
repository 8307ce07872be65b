package io.evenkeel.agent;

import io.evenkeel.api.Durations;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.takeover.TakeoverParty;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/**
 * An agent's part in takeovers. Both agents report for a moment, and then the old one leaves without a goodbye. Only the
 * socket of {@code --http} changes hands.
 */
record AgentTakeover(List<MonitoredEndpoint> endpoints, Optional<Sockets> sockets) implements TakeoverParty {
    @Override
    public void prepare(Duration timeout) throws InterruptedException, TimeoutException {
        long start = System.nanoTime();
        while (!MonitoredEndpoint.anyDelivered(endpoints)) {
            if (System.nanoTime() - start > timeout.toNanos()) {
                throw new TimeoutException(
                        "the running agent stays, because no proxy accepted a report of this one within "
                                + Durations.format(timeout) + "; the log says why");
            }
            Thread.sleep(20);
        }
    }
}
