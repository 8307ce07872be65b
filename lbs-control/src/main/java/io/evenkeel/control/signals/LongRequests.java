package io.evenkeel.control.signals;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.statistics.Sample;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Slows the law down for a service whose load is the long requests that its endpoints hold, as model servers' is. One round's luck is
 * then also the next one's. The law would take that for a change of speed, and a lull for a hung server, so it is given one mean for
 * each window of rounds. Other services' signals pass unchanged.
 *
 * <p>It has no checkpoint. A new owner's first round shows how long requests are.
 */
public final class LongRequests {
    private static final int LEAST_ROUNDS = 12;
    private static final int MOST_ROUNDS = 60;

    /** A window lasts as long as this many requests, one after another. */
    private static final double REQUESTS_PER_WINDOW = 5;

    /**
     * Near its limit, what a server holds grows far faster than its traffic. Taken at face value, that swings the weights, and a
     * server whose queue has drained seems to do no work.
     */
    private static final double POWER = 0.5;

    /** The more requests a window has, the further a small excess of traffic can build up a queue within it. */
    private static final double POWER_IF_MANY = 0.25;

    private static final double MANY_PER_SECOND = 2;

    // The mean utilization above which it starts to count, and below which it stops.
    private static final double FILLING = 0.5;
    private static final double EMPTIED = 0.35;
    private static final double SMOOTHING = 1.0 / 24;

    private final RequestDuration duration = new RequestDuration();

    private PerMember<LoadWindow> windows = new PerMember<>();
    private boolean active;
    private double power = 1;
    private int rounds;
    private double utilization;
    private boolean utilizationLimits;

    /**
     * Starts a round, and returns those of the service's metrics that its signals are to be made of. A model server computes flat out
     * with its KV cache nearly empty, which the law would take for rest. So utilization counts only once it is what limits the servers.
     */
    public Set<Metric> beginRound(ServiceConfig config, List<Member> rotation) {
        Set<Metric> metrics = config.metrics();
        if (hasPrompts(config)) {
            // Clients bound each one's requests, so its queue cannot run away from the others'.
            active = true;
            power = 1;
        } else if (measuresWork(metrics, rotation)) {
            active = false;
        } else {
            duration.observe(rotation, config.interval());
            active = duration.isLong() || showsOnlyWhatItHolds(metrics, rotation);
            power = mean(rotation, Figure.RPS) > MANY_PER_SECOND ? POWER_IF_MANY : POWER;
        }
        if (!active) {
            return metrics;
        }
        double mean = mean(rotation, Figure.UTILIZATION);
        utilization += Double.isNaN(mean) ? 0 : SMOOTHING * (mean - utilization);
        utilizationLimits = utilization > (utilizationLimits ? EMPTIED : FILLING);
        return !utilizationLimits && isReported(Metric.INFLIGHT, metrics, rotation) ? Set.of(Metric.INFLIGHT) : metrics;
    }

    /** Takes the round's signals, and returns them as the law should see them. */
    public RoundSignals average(List<Member> rotation, RoundSignals measured) {
        if (!active) {
            windows = new PerMember<>();
            rounds = 0;
            return measured;
        }
        boolean ends = ++rounds >= constrainToRange(REQUESTS_PER_WINDOW * duration.rounds(), LEAST_ROUNDS, MOST_ROUNDS);
        rounds = ends ? 0 : rounds;
        List<LoadWindow> all = windows.of(rotation, member -> new LoadWindow());
        List<Signal> means = IntStream.range(0, all.size())
                .mapToObj(row ->
                        all.get(row).add(measured.signals().get(row), ends).toPower(power))
                .toList();
        return new RoundSignals(means, measured.baselines(), measured.quiet());
    }

    private static double mean(List<Member> rotation, Figure figure) {
        return Sample.of(rotation, member -> member.reading().figures().value(figure))
                .mean();
    }

    private static boolean hasPrompts(ServiceConfig config) {
        return config.clients()
                .affinity()
                .filter(affinity -> affinity.key() == AffinitySettings.KeySource.PROMPT)
                .isPresent();
    }

    /** Beside such a load, requests in flight may be idle streams, which say nothing of how long the work takes. */
    private static boolean measuresWork(Set<Metric> metrics, List<Member> rotation) {
        return isReported(Metric.CPU, metrics, rotation) || isReported(Metric.GPU, metrics, rotation);
    }

    /**
     * A model server's page has no CPU to offer, only its batch and its cache as they are at one instant. Those are as much a matter of
     * luck when requests are short. A service that leaves CPU out of its metrics has chosen its figures, and is taken at its word.
     */
    private static boolean showsOnlyWhatItHolds(Set<Metric> metrics, List<Member> rotation) {
        return metrics.contains(Metric.CPU)
                && isReported(Metric.UTILIZATION, metrics, rotation)
                && isReported(Metric.INFLIGHT, metrics, rotation);
    }

    private static boolean isReported(Metric metric, Set<Metric> metrics, List<Member> rotation) {
        return metrics.contains(metric)
                && rotation.stream()
                        .anyMatch(member -> member.reading().figures().has(metric.figure()));
    }
}
