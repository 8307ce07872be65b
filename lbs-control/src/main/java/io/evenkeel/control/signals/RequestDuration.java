package io.evenkeel.control.signals;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.evidence.CallEvidence;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.time.Duration;
import java.util.List;

/**
 * How long a service's requests last, by Little's law: those in flight over those a second. It goes by the median endpoint and by most
 * of the recent rounds, so neither some hung endpoints nor a brief stall of all makes short requests long.
 */
final class RequestDuration {
    /** From here on, much of what an endpoint holds in one round is still there in the next. */
    private static final double LONG_ROUNDS = 0.5;

    /** However short the interval is. */
    private static final double LONG_SECONDS = 1;

    private static final int MEMORY = 24;

    // The part of recent rounds with long requests above which they count as long, and below which they cease to.
    private static final double MOST = 2.0 / 3;
    private static final double FEW = 1.0 / 3;

    private int seen;
    private double held;
    private double finished;
    private double longPart;
    private boolean isLong;

    /** A round in which no request is known to have finished says nothing. */
    void observe(List<Member> rotation, Duration interval) {
        List<Load> counts = rotation.stream().map(RequestDuration::counts).toList();
        double inflight = Sample.of(counts, load -> load.value(Figure.INFLIGHT)).quantile(0.5);
        double rps = Sample.of(counts, load -> load.value(Figure.RPS)).mean();
        if (Double.isNaN(inflight) || !(rps > 0)) {
            return;
        }
        double round = interval.toNanos() / 1e9;
        boolean longNow = inflight / rps >= Math.max(LONG_ROUNDS * round, LONG_SECONDS);
        seen = Math.min(seen + 1, MEMORY);
        held += (inflight - held) / seen;
        finished += (rps * round - finished) / seen;
        longPart += ((longNow ? 1 : 0) - longPart) / seen;
        isLong = longPart > (isLong ? FEW : MOST);
    }

    boolean isLong() {
        return isLong;
    }

    /** 0 until it is known. */
    double rounds() {
        return seen == 0 ? 0 : held / finished;
    }

    /** Clients may see only some requests, so both figures come from one side. Their connections have a lag of their own in the law. */
    private static Load counts(Member member) {
        Load own = member.reading().figures();
        CallEvidence calls = member.evidence().calls();
        if (calls.lasting() > 0) {
            return Load.NONE;
        }
        return own.has(Figure.INFLIGHT) && own.has(Figure.RPS) ? own : calls.figures();
    }
}
