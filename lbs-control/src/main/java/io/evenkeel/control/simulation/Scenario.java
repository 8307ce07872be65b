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

    /** A fleet whose clients take no subsets or zones from the product. */
    public Scenario(Servers servers, Clients clients, Reports reports, Set<Metric> metrics, List<Event> events) {
        this(servers, clients, reports, metrics, Routing.NONE, events);
    }

    /**
     * What the product gives each client, as a service file sets it.
     *
     * @param subset 0 for all
     * @param zones empty if nobody has one
     */
    public record Routing(int subset, boolean zoneAffinity, List<Zone> zones) {
        public static final Routing NONE = new Routing(0, false, List.of());

        public Routing {
            zones = List.copyOf(zones);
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
     * @param background each endpoint spends a random fraction of its CPU, up to this, on work that weights cannot move
     */
    public record Servers(int count, List<Double> hardware, int workers, boolean byCores, double background) {
        public Servers {
            hardware = List.copyOf(hardware);
        }
    }

    /**
     * The callers, who differ in size.
     *
     * @param subset how many endpoints, picked at random, each one uses; 0 for all
     * @param utilization their demand as a fraction of the first endpoints' capacity
     * @param swing the fraction by which demand rises and falls, over 60 rounds
     * @param delay rounds until they act on a new table
     */
    public record Clients(int count, int subset, double utilization, double swing, int delay) {}

    /**
     * How load is measured.
     *
     * @param noise the relative error of a report's CPU, which grows when traffic is low
     * @param every rounds between an endpoint's reports; endpoints are out of phase with each other
     * @param lag the rounds over which reported figures are smoothed
     * @param requests whether they carry {@code rps} and {@code eps}, which a reporter outside the process cannot know
     */
    public record Reports(double noise, int every, double lag, boolean requests) {
        public Reports(double noise, int every, double lag) {
            this(noise, every, lag, true);
        }
    }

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
        /** The fraction {@code value} of requests fail, at a tenth of the cost. */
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
        LEAVE
    }
}
