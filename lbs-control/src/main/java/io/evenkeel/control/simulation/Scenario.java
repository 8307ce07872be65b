package io.evenkeel.control.simulation;

import io.evenkeel.api.Metric;
import java.util.List;
import java.util.Set;

/**
 * A model fleet, and what happens to it. Time is counted in rounds.
 *
 * @param metrics what the service is balanced on
 */
public record Scenario(
        Servers servers, Clients clients, Reports reports, Set<Metric> metrics, Routing routing, List<Event> events) {
    public Scenario {
        metrics = Set.copyOf(metrics);
        events = List.copyOf(events);
    }

    /**
     * What the product gives each client, as a service file sets it.
     *
     * @param subset 0 for all
     * @param zones empty if nobody has one
     * @param shards each one's part of the demand, relative to the others'. They divide the endpoints evenly, in order.
     * @param grpc whether the clients are stock gRPC, which a large service gives only the weights of bands
     */
    public record Routing(int subset, boolean zoneAffinity, List<Zone> zones, List<Double> shards, boolean grpc) {
        public static final Routing NONE = new Routing(0, false, List.of(), List.of(), false);

        public Routing {
            zones = List.copyOf(zones);
            shards = List.copyOf(shards);
        }
    }

    /** A zone's parts of the endpoints and of the demand, relative to other zones'. The first has the lowest numbers. */
    public record Zone(double endpoints, double clients) {}

    /**
     * The endpoints. Those that an event has join are absent until then.
     *
     * @param hardware relative capacities, dealt to the endpoints in turn
     * @param workers how many requests an endpoint serves at once; the fewer, the sooner a queue forms
     * @param byCores whether greater capacity means more workers, rather than faster ones
     */
    public record Servers(int count, List<Double> hardware, int workers, boolean byCores, Costs costs) {
        public Servers {
            hardware = List.copyOf(hardware);
        }
    }

    /**
     * What an endpoint spends CPU on, beside ordinary requests.
     *
     * @param background each spends a random fraction of its CPU, from {@code leastBackground} to this, on upkeep
     * @param error the cost of a failed request, relative to a good one's
     * @param cold the same for a request to a process that has just started; it falls to 1 over {@code coldRounds}
     */
    public record Costs(double leastBackground, double background, double error, double cold, int coldRounds) {}

    /**
     * The callers, who differ in size.
     *
     * @param subset how many endpoints, picked at random, each one uses; 0 for all
     * @param utilization their demand as a fraction of the first endpoints' capacity
     * @param swing the fraction by which demand rises and falls, over 60 rounds
     * @param delay rounds until they act on a new table
     * @param curve a factor on demand for each round, repeated as needed
     */
    public record Clients(int count, int subset, double utilization, double swing, int delay, List<Double> curve) {
        private static final int SWING_ROUNDS = 60;

        public Clients {
            curve = List.copyOf(curve);
        }

        /** The factor that the curve and the swing put on demand. */
        double demandIn(int round) {
            return curve.get(round % curve.size()) * (1 + swing * Math.sin(2 * Math.PI * (round + 1) / SWING_ROUNDS));
        }
    }

    /**
     * How load is measured.
     *
     * @param noise the relative error of a report's CPU, which grows to {@code mostNoise} when traffic is low
     * @param every rounds between an endpoint's reports; endpoints are out of phase with each other
     * @param lag the rounds over which reported figures are smoothed
     * @param inflight whether reports carry it; likewise {@code rps} and {@code eps}. They always carry CPU.
     */
    public record Reports(
            double noise, double mostNoise, int every, double lag, boolean inflight, boolean rps, boolean eps) {}

    /** At the start of round {@code at}, something happens to {@code count} endpoints, from number {@code first} on. */
    public record Event(int at, Kind kind, int first, int count, double value) {}

    public enum Kind {
        /** The whole service's demand becomes {@code value} times what it was at first. */
        DEMAND,
        /** The demand of the clients in zone number {@code first} becomes {@code value} times what it was at first. */
        CROWD,
        /** Capacity becomes {@code value} times what it was at first. */
        CAPACITY,
        /** Requests hold a worker {@code value} times as long, for the same CPU. */
        STALL,
        /** The fraction {@code value} of requests fail, at little cost. */
        ERRORS,
        /** CPU is reported as {@code value} times what it is. */
        MISREPORT,
        /** The last report is repeated from now on. */
        STICK,
        MUTE,
        /** Ends {@link #MUTE} and {@link #STICK}. */
        UNMUTE,
        JOIN,
        /** They stop without a goodbye, and clients send their requests elsewhere. */
        LEAVE,
        /** They restart at the same address, one every {@code value} rounds, or all at once for 0. */
        RESTART,
        /** Likewise, but each says goodbye, and a process at a new address takes its place on the same host. */
        DEPLOY
    }
}
