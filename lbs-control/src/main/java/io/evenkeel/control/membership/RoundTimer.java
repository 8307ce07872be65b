package io.evenkeel.control.membership;

import io.evenkeel.control.evidence.Cadence;
import java.util.Collection;

/**
 * Says when the next round is due. Where endpoints report about once an interval, it follows the last of their reports. On
 * a timer of its own it would add up to an interval of delay, and see now two reports and now none as the phases drifted.
 */
final class RoundTimer {
    /** A period within a fifth of the interval is in step with it. */
    private static final int IN_STEP = 5;

    private long roundAt;
    private boolean roundHadNews;
    private boolean anyPeriod;
    private boolean inStep = true;
    private int awaited;
    private int withNews;

    RoundTimer(long roundAt, Collection<Member> members) {
        this.roundAt = roundAt;
        withNews = (int)
                members.stream().filter(member -> member.evidence.hasNews()).count();
    }

    long roundAt() {
        return roundAt;
    }

    /** Call before the load is added to its evidence. */
    void heard(Member member) {
        stopAwaiting(member);
        withNews += member.evidence.hasNews() ? 0 : 1;
    }

    void stopAwaiting(Member member) {
        awaited -= member.awaited ? 1 : 0;
        member.awaited = false;
    }

    long nextRound(long interval, int members) {
        if (!inStep) {
            return roundAt + interval;
        }
        // Until periods are known, everyone is awaited.
        if (withNews > 0 && (anyPeriod ? awaited == 0 : withNews >= members)) {
            return roundAt + (roundHadNews ? interval / 2 : 0);
        }
        return roundAt + interval + (roundHadNews ? interval / 4 : 0);
    }

    /** Decides whom the round after this one waits for, and returns whether this one has any new load. */
    boolean begin(Collection<Member> members, long now, long interval, long assumedPeriod) {
        int timed = 0;
        int faster = 0;
        int slower = 0;
        awaited = 0;
        for (Member member : members) {
            if (member.evidence.isEmpty()) {
                continue;
            }
            Cadence cadence = member.evidence.cadence();
            long period = cadence.periodOr(assumedPeriod);
            member.awaited = !member.silent && !member.saidDraining && 2 * period < 3 * interval;
            awaited += member.awaited ? 1 : 0;
            if (cadence.hasPeriod()) {
                timed++;
                faster += period < interval - interval / IN_STEP ? 1 : 0;
                slower += period > interval + interval / IN_STEP ? 1 : 0;
            }
        }
        anyPeriod = timed > 0;
        inStep = 2 * Math.max(faster, slower) <= timed;
        roundAt = now;
        roundHadNews = withNews > 0;
        withNews = 0;
        return roundHadNews;
    }
}
