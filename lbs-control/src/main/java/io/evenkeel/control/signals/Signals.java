package io.evenkeel.control.signals;

import com.google.common.collect.Maps;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.control.checkpoint.TrafficState;
import io.evenkeel.control.evidence.Reading;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.Signal.Freshness;
import io.evenkeel.control.signals.Signal.Health;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Compares each member's reading with its pool's {@link Baseline}. */
public final class Signals {
    private static final List<Metric> FRACTIONS = List.of(Metric.CPU, Metric.GPU, Metric.UTILIZATION);

    /** No figure counts as more than this many times the pool's, or less than its inverse. */
    private static final double RANGE = 1000;

    private static final double TINY = 1e-6;

    /** Beside another metric, requests in flight count only beyond this multiple of the pool's, plus the slack. */
    private static final double INFLIGHT_MARGIN = 1.5;

    private static final double INFLIGHT_SLACK = 0.5;

    /** The level added by failing every request. It outweighs errors that cost a hundredth of a success. */
    public static final double FAILURE_PENALTY = 7;

    private static final double NOTABLE_PENALTY = 0.02;

    /** Where a pool fails more than this, one that fails under a quarter as often stands out. */
    private static final double WIDESPREAD_FAILURE = 0.1;

    private final PerMember<Signal> latest = new PerMember<>();
    private final Map<String, Traffic> traffic = new HashMap<>();
    private final Map<String, Baseline> baselines = new HashMap<>();

    public Signals() {}

    public Signals(Map<String, TrafficState> state) {
        state.forEach((pool, saved) -> traffic.put(pool, new Traffic(saved)));
    }

    /** {@code inForce} has, by row, the log of the weight that clients are thought to be using. NaN leaves a member unmeasured. */
    public RoundSignals measure(List<Member> rotation, List<Pool> pools, double[] inForce, Set<Metric> metrics) {
        List<Signal> signals = latest.of(rotation, member -> Signal.NONE);
        List<Baseline> byPool = new ArrayList<>();
        List<Boolean> quiet = new ArrayList<>();
        baselines.clear();
        for (Pool pool : pools) {
            Baseline baseline = Baseline.of(pool.members(), metrics);
            boolean mostMove = 2
                            * pool.members().stream()
                                    .filter(member -> member.reading().repeat())
                                    .count()
                    < pool.members().stream()
                            .filter(member -> !member.evidence().isEmpty())
                            .count();
            for (int row : pool.rows()) {
                signals.set(row, signal(rotation.get(row), baseline, signals.get(row), inForce[row], mostMove));
            }
            baselines.put(pool.name(), baseline);
            byPool.add(baseline);
            quiet.add(
                    !traffic.computeIfAbsent(pool.name(), name -> new Traffic()).isEnough(baseline, pool.size()));
        }
        traffic.keySet().retainAll(baselines.keySet());
        return new RoundSignals(List.copyOf(signals), byPool, quiet);
    }

    /** As of the last round that had news. */
    public Signal latest(Member member) {
        return Objects.requireNonNullElse(latest.get(member), Signal.NONE);
    }

    /** By row, the log of the weight under which each member's load was last measured; NaN if it was not. */
    public double[] under(List<Member> rotation) {
        double[] under = new double[rotation.size()];
        Arrays.setAll(under, row -> {
            Signal signal = latest.get(rotation.get(row), row);
            return signal != null && signal.isMeasured() ? signal.under() : Double.NaN;
        });
        return under;
    }

    /** The medians that the last round compared a pool's endpoints with. */
    public Load typical(String pool) {
        Baseline baseline = baselines.get(pool);
        return baseline == null ? Load.NONE : baseline.typical();
    }

    public Map<String, TrafficState> snapshot() {
        return Maps.transformValues(traffic, Traffic::snapshot);
    }

    private static Signal signal(Member member, Baseline baseline, Signal before, double inForce, boolean mostMove) {
        Reading reading = member.reading();
        Load figures = reading.figures();
        Load typical = baseline.typical();
        Metric main = Metric.INFLIGHT;
        double busy = Double.NaN;
        for (Metric metric : FRACTIONS) {
            double ratio = ratio(figures.value(metric.figure()), typical.value(metric.figure()));
            if (ratio >= 0 && !(ratio <= busy)) {
                busy = ratio;
                main = metric;
            }
        }
        double inflight = ratio(figures.value(Figure.INFLIGHT), typical.value(Figure.INFLIGHT));
        if (member.state() == Endpoint.State.SILENT
                || Double.isNaN(inForce)
                || (Double.isNaN(busy) && Double.isNaN(inflight))) {
            return Signal.NONE;
        }
        double queue = main == Metric.INFLIGHT || Double.isNaN(inflight)
                ? Double.NEGATIVE_INFINITY
                : log(queue(figures, typical));
        double failureRate = reading.failures() / (reading.requests() + 1);
        // The imagined success above keeps a lone failure from counting as a certainty.
        double penalty = FAILURE_PENALTY * Math.max(0, failureRate - baseline.failureRate());
        Health health = health(figures, failureRate, penalty, baseline);
        boolean news = reading.news().has(main.figure())
                || (queue > 0 && reading.news().has(Figure.INFLIGHT))
                || (health == Health.FAILING && reading.news().has(Figure.EPS));
        boolean measuredNow = (news && !reading.resent()) || !before.isMeasured();
        return new Signal(
                log(main == Metric.INFLIGHT ? inflight : busy),
                queue,
                health == Health.UNKNOWN || Double.isNaN(inflight)
                        ? Double.NaN
                        : Math.log((figures.value(Figure.INFLIGHT) + TINY) / (figures.value(main.figure()) + TINY)),
                penalty,
                measuredNow ? inForce : before.under(),
                reading.requestsPerRound(),
                health,
                news ? freshness(reading, mostMove) : Freshness.OLD,
                false);
    }

    /** A machine with more cores rightly holds more requests. Only those beyond its share of the traffic count. */
    private static double queue(Load figures, Load typical) {
        double size = ratio(figures.value(Figure.RPS), typical.value(Figure.RPS));
        return figures.value(Figure.INFLIGHT)
                / (INFLIGHT_MARGIN * typical.value(Figure.INFLIGHT) * (size > 1 ? Math.min(size, RANGE) : 1)
                        + INFLIGHT_SLACK);
    }

    private static Health health(Load figures, double failureRate, double penalty, Baseline baseline) {
        if (!figures.has(Figure.RPS) || !figures.has(Figure.EPS)) {
            return Health.UNKNOWN;
        }
        if (penalty > NOTABLE_PENALTY) {
            return Health.FAILING;
        }
        return baseline.failureRate() > WIDESPREAD_FAILURE && failureRate < baseline.failureRate() / 4
                ? Health.BETTER
                : Health.USUAL;
    }

    private static Freshness freshness(Reading reading, boolean mostMove) {
        if (reading.repeat() && mostMove) {
            return Freshness.STUCK;
        }
        return reading.resent() ? Freshness.RESENT : Freshness.NEW;
    }

    /** NaN unless both are known. */
    private static double ratio(double figure, double typical) {
        return typical > 0 ? figure / typical : Double.NaN;
    }

    private static double log(double ratio) {
        return Math.log(Math.max(1 / RANGE, Math.min(ratio, RANGE)));
    }
}
