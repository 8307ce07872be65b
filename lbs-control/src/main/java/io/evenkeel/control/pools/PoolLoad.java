package io.evenkeel.control.pools;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.evidence.Cadence;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * How full some endpoints are as a whole, for the loops that set a pool's share.
 *
 * @param endpoints those that are heard from and give a fraction, such as CPU
 * @param load their mean, weighted by traffic, so that one that is idle because it is sick does not pass for room; NaN if there is none
 * @param rps NaN unless they count requests
 * @param lag how far back the figures reach, in nanoseconds
 */
public record PoolLoad(int endpoints, double load, double rps, long lag) {
    /** In its own periods. One that is overdue may be dead, and its last figure would hide the load that the others took from it. */
    private static final double OVERDUE = 1.6;

    /** A report covers a period, and may wait another for its round. A little less, so that a late round does not count twice. */
    private static final double PERIODS_OF_LAG = 1.8;

    private static final double NEARLY_SATURATED = 0.95;

    /** More would end an overload sooner, but send too much away from a fleet that is only just full. */
    private static final double HIDDEN_LOAD = 1.3;

    /** As of the round at {@code now}. */
    public static PoolLoad of(List<Member> members, ToDoubleFunction<Member> weight, ServiceConfig config, long now) {
        long interval = config.interval().toNanos();
        Sample periods = new Sample(members.size());
        Sample rates = new Sample(members.size());
        double weights = 0;
        double loads = 0;
        for (Member member : members) {
            double load = member.reading().figures().greatestFraction(config.metrics());
            if (!Double.isNaN(load) && !isOverdue(member, interval, now)) {
                periods.add((double) period(member, interval));
                rates.add(member.reading().figures().value(Figure.RPS));
                double share = Math.max(1, weight.applyAsDouble(member));
                weights += share;
                loads += share * load;
            }
        }
        return new PoolLoad(periods.size(), loads / weights, rates.mean() * periods.size(), (long)
                (PERIODS_OF_LAG * (periods.size() == 0 ? interval : periods.median())));
    }

    /** The part of their weights that belongs to those whose figures are not overdue; NaN if there are none. */
    public static double heard(List<Member> members, ToDoubleFunction<Member> weight, ServiceConfig config, long now) {
        long interval = config.interval().toNanos();
        return members.stream()
                        .filter(member -> !isOverdue(member, interval, now))
                        .mapToDouble(weight)
                        .sum()
                / members.stream().mapToDouble(weight).sum();
    }

    /** A server's load stops at 1 however much it is offered, so one that is nearly there is taken to be a little over. */
    public static double offered(double load) {
        return load + HIDDEN_LOAD * constrainToRange(load - NEARLY_SATURATED, 0, 1 - NEARLY_SATURATED);
    }

    /** For the overflow of this datacenter and of others. {@code age} is that of the round, in nanoseconds. */
    public DatacenterLoad describe(long age, boolean failing) {
        DatacenterLoad.Builder described =
                DatacenterLoad.newBuilder().setLagSeconds((lag + age) / 1e9).setFailing(failing);
        if (isKnown()) {
            described.setEndpoints(endpoints).setLoad(load);
        }
        return (rps > 0 ? described.setRps(rps) : described).build();
    }

    public boolean isKnown() {
        return endpoints > 0;
    }

    private static boolean isOverdue(Member member, long interval, long now) {
        if (member.evidence().isEmpty()) {
            return member.state() == Endpoint.State.SILENT;
        }
        Cadence cadence = member.evidence().cadence();
        return member.state() == Endpoint.State.SILENT
                || (cadence.hasPeriod() && cadence.since(now) > OVERDUE * period(member, interval));
    }

    private static long period(Member member, long interval) {
        return Math.max(interval, member.evidence().cadence().periodOr(interval));
    }
}
