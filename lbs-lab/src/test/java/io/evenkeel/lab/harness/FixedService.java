package io.evenkeel.lab.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** A service whose file lists its backends with fixed weights, and the judge of whether a client obeys them. */
public record FixedService(Server server, String name, List<Backend> backends) {
    /**
     * gRPC picks at random. Over this many calls a share's standard deviation is at most 0.41 points, so a client that
     * obeys the weights is 2 points out less than once in a million runs.
     */
    private static final int CALLS_FOR_TWO_POINTS = 15_000;

    /** Shares are looked at this often, so that a client whose shares are plainly right need not make all those calls. */
    private static final int CALLS_BETWEEN_LOOKS = 2_500;

    private static final AtomicInteger NAMES = new AtomicInteger();

    /** Starts the backends. The service does not exist until it has weights. */
    public static FixedService of(Lab lab, Server server, Backend.Protocol protocol, int size) {
        return new FixedService(server, "fixed-" + NAMES.incrementAndGet(), Backend.fleet(lab, protocol, size));
    }

    /** Lists as many backends as there are weights, and waits until the weights are published. */
    public void publish(int... weights) {
        publish("", weights);
    }

    /** Adds further lines to the service's file. */
    public void publish(String settings, int... weights) {
        StringBuilder file = new StringBuilder(settings).append("\nstrategy: static\nendpoints:\n");
        for (int i = 0; i < weights.length; i++) {
            file.append("  - {address: '%s', weight: %d}\n"
                    .formatted(backends.get(i).address(), weights[i]));
        }
        server.configure(name, file.toString());
        Lab.await(name + " to be published").untilAsserted(() -> {
            Map<String, Integer> published = server.weights(name);
            int[] listed = backends.stream()
                    .mapToInt(backend -> published.getOrDefault(backend.address(), 0))
                    .toArray();
            assertThat(percent(listed)).containsExactly(percent(weights), within(0.05));
        });
    }

    /** Each backend's share of the client's traffic is within 2 points of its weight's, and no call fails. */
    public void assertShares(Client client, int... weights) {
        double[] wanted = percent(weights);
        Tally tally = new Tally();
        do {
            tally.add(client.send(name, CALLS_BETWEEN_LOOKS));
            assertThat(tally.failures()).isEmpty();
        } while (tally.served() < CALLS_FOR_TWO_POINTS && !isPlainlyRight(tally, wanted));
        assertThat(tally.shares(backends)).as(tally.toString()).containsExactly(wanted, within(2.0));
    }

    /** A client that is 3 points out gets past each look about once in 300 runs, and past the full count once in 100. */
    private boolean isPlainlyRight(Tally tally, double[] wanted) {
        double[] shares = tally.shares(backends);
        return IntStream.range(0, wanted.length).allMatch(i -> {
            double deviation = Math.sqrt(wanted[i] * (100 - wanted[i]) / tally.served());
            return Math.abs(shares[i] - wanted[i]) <= Math.min(2, 3 - 2.75 * deviation);
        });
    }

    /**
     * Calls until the client has plainly taken up the weights, and no call may fail meanwhile. It tells apart weights
     * whose shares differ by 15 points or more.
     */
    public void awaitShares(Client client, int... weights) {
        Tally all = new Tally();
        Lab.await(name + " to follow " + Arrays.toString(weights))
                .failFast(() -> assertThat(all.failures()).isEmpty())
                .untilAsserted(() -> {
                    Tally latest = client.send(name, 600);
                    all.add(latest);
                    assertThat(latest.shares(backends)).containsExactly(percent(weights), within(4.0));
                });
        assertThat(all.failures()).isEmpty();
    }

    private double[] percent(int... weights) {
        double sum = Math.max(1, Arrays.stream(weights).sum());
        return Arrays.stream(Arrays.copyOf(weights, backends.size()))
                .mapToDouble(weight -> 100 * weight / sum)
                .toArray();
    }
}
