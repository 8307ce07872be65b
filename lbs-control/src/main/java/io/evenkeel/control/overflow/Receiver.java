package io.evenkeel.control.overflow;

import io.evenkeel.control.pools.PoolLoad;
import io.evenkeel.control.statistics.Timeline;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.OverflowStatus;
import java.util.function.DoubleUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A datacenter that traffic may overflow to: what it last said, and the share that it gets. Times are monotonic nanoseconds. */
final class Receiver {
    /** Its word is believed for this many times as long as a measurement takes: seven rounds by default. */
    private static final int LAGS_BELIEVED = 4;

    /** Below this load, requests say more of upkeep than of capacity. */
    private static final double LEAST_TELLING_LOAD = 0.1;

    /** The part of its room that is taken at once. Where only endpoints can be counted, its machines may be smaller. */
    private static final double BY_REQUESTS = 0.85;

    private static final double BY_ENDPOINTS = 0.6;

    /**
     * One that overflows to us counts as this much busier. Traffic that goes both ways therefore shrinks until it goes one way,
     * with no agreement between the two.
     */
    private static final double AGAINST_THE_FLOW = 0.05;

    final String name;
    final Timeline share;

    private final String home;
    private @Nullable DatacenterLoad heard;
    private long askedAt;
    private boolean hasEndpoints;

    Receiver(String name, String home, double share) {
        this.name = name;
        this.home = home;
        this.share = new Timeline(share);
    }

    /** An answer that overtook a later one is ignored. */
    void hear(DatacenterLoad load, long at) {
        if (heard == null || at - askedAt >= 0) {
            heard = load;
            askedAt = at;
        }
    }

    /** Call before each round's {@link #room}. */
    void follow(boolean anyEndpoints, long ownLag, long now) {
        hasEndpoints = anyEndpoints;
        if (heard != null
                && (heard.getEndpoints() == 0 || now - askedAt > LAGS_BELIEVED * Math.max(ownLag, lagOf(heard)))) {
            heard = null;
        }
    }

    /**
     * The share that it can take, as a function of the load that every datacenter must bear. While its load is unknown, that is
     * what it has: more could harm it, and less would harm this one.
     *
     * @param demand the load that this datacenter would have if nothing left
     * @param early whether to suppose that its load shows the least of its recent shares, or else the most
     */
    DoubleUnaryOperator room(DatacenterLoad own, double demand, double ownMark, boolean early) {
        DatacenterLoad load = heard;
        if (!hasEndpoints || isFailing(own)) {
            return level -> 0;
        }
        if (load == null) {
            return level -> share.value();
        }
        boolean byRequests = countsRequests(own) && countsRequests(load);
        double size = byRequests
                ? load.getRps() / load.getLoad() / (own.getRps() / own.getLoad())
                : (double) load.getEndpoints() / own.getEndpoints();
        var recent = share.since(askedAt - lagOf(load));
        double measuredUnder = early ? recent.getMin() : recent.getMax();
        return level -> {
            double spare = Math.max(level, mark(load, ownMark)) - effective(load);
            double taken = spare < 0 ? 1 : byRequests ? BY_REQUESTS : BY_ENDPOINTS;
            return Math.max(0, measuredUnder + taken * spare * size / demand);
        };
    }

    OverflowStatus.Receiver status(DatacenterLoad own, double ownMark) {
        OverflowStatus.Receiver.Builder status =
                OverflowStatus.Receiver.newBuilder().setDatacenter(name).setShare(share.value());
        if (!hasEndpoints) {
            return status.setLimit("no endpoint is known there").build();
        }
        if (heard == null) {
            return status.setLimit("its load is not known").build();
        }
        status.setLoad(heard.getLoad()).setAbove(mark(heard, ownMark));
        if (isFailing(own)) {
            status.setLimit("its requests are failing");
        } else if (heard.getOverflowsToList().contains(home)) {
            status.setLimit("it overflows to this one");
        } else if (heard.getLoad() > status.getAbove() - Overflow.NEAR) {
            status.setLimit("it has reached its own mark");
        }
        return status.build();
    }

    static long lagOf(DatacenterLoad load) {
        return (long) (load.getLagSeconds() * 1e9);
    }

    /** Failures are cheap, so it would seem to have room. */
    private boolean isFailing(DatacenterLoad own) {
        return heard != null && heard.getFailing() && !own.getFailing();
    }

    private double effective(DatacenterLoad load) {
        return PoolLoad.offered(load.getLoad()) + (load.getOverflowsToList().contains(home) ? AGAINST_THE_FLOW : 0);
    }

    private static double mark(DatacenterLoad load, double ownMark) {
        return load.hasAbove() ? load.getAbove() : ownMark;
    }

    private static boolean countsRequests(DatacenterLoad load) {
        return load.getRps() > 0 && load.getLoad() >= LEAST_TELLING_LOAD;
    }
}
