package io.evenkeel.lab.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Round;
import io.evenkeel.control.strategy.Strategies;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A balancer with the default settings, and endpoints of three generations whose load follows its weights. */
final class ModelService {
    private static final String NAME = "model";
    private static final double[] CAPACITIES = {1, 1.2, 1.45};
    private static final double NOISE = 0.02;
    private static final long JITTER_NANOS = 20_000_000;

    private final Balancer balancer = new Balancer(ServiceConfig.defaults(NAME), Strategies.builtIn(), null, 0);
    private final SplittableRandom random;

    /** In the order of the table's rows. */
    private final Address[] addresses;

    private @Nullable RoutingTable table;
    private long now;

    ModelService(int endpoints, long seed) {
        random = new SplittableRandom(seed);
        addresses = IntStream.range(0, endpoints)
                .mapToObj(i -> Address.parse("10.0." + (i >> 8) + "." + (i & 255) + ":8080"))
                .sorted()
                .toArray(Address[]::new);
    }

    /** Lets an interval pass, in which every endpoint reports. */
    void report() {
        now += ServiceConfig.DEFAULT_INTERVAL.toNanos();
        for (int i = 0; i < addresses.length; i++) {
            double share = table == null ? 1 : (double) table.endpoints().get(i).weight() / Endpoint.MEAN_WEIGHT;
            double cpu = 0.6 * share / CAPACITIES[i % CAPACITIES.length];
            Load load = new Load(blur(cpu), null, null, blur(32 * cpu), blur(500 * share), 0.0);
            balancer.report(Report.of(NAME, addresses[i], load), now - random.nextLong(JITTER_NANOS));
        }
    }

    /** Returns whether the round made a new table, which a worker would write to the store. */
    @SuppressWarnings("ReferenceEquality") // A table is the same object until it changes.
    boolean round() {
        Round round = balancer.round(now);
        if (round.outcome() != Round.Outcome.STEPPED) {
            throw new IllegalStateException("a round that did no work: " + round.outcome());
        }
        RoutingTable before = table;
        table = round.table();
        return table != before;
    }

    private double blur(double figure) {
        return figure * (1 + NOISE * random.nextGaussian());
    }
}
