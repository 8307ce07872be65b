package io.evenkeel.core.control;

import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Follows when a service's endpoints are heard: whose report is in order, who is awaited, silent, or gone. */
final class Liveness {
    private static final int MISSED_PERIODS = 3;

    private final List<Member> members;
    private final Sample periods = new Sample();
    private long interval;
    private long expireAfter;
    private long leastAssumed;
    private long heardAt;
    private long typicalPeriod;
    private int awaited;
    private int reporters;

    /** Whether silence is no sign of a broken reporting path, because nobody was ever expected to report. */
    private boolean forsaken;

    /** {@code members} is the roster's own list, which this only reads. */
    Liveness(List<Member> members, ServiceConfig config, long now) {
        this.members = members;
        this.heardAt = now;
        configure(config);
    }

    void configure(ServiceConfig config) {
        forsaken = false;
        interval = config.interval().toNanos();
        expireAfter = config.expireAfter().toNanos();
        leastAssumed = config.orca().isPresent() ? OrcaSettings.STOCK_PERIOD.toNanos() : 0;
    }

    void forsake() {
        forsaken = members.stream().noneMatch(member -> member.reports.hasBegun());
    }

    /** Returns whether the report is in order, and so was taken. Even one that is not shows its sender to be alive. */
    boolean hear(Member member, Report report, long now) {
        long period = Math.max(interval, member.reports.periodOr(0));
        if (now - heardAt > Math.min(MISSED_PERIODS * period, expireAfter)) {
            // The reporting path is back. The first to be heard must not expire those still on their way.
            for (Member other : members) {
                other.heardAt = other.saidDraining ? other.heardAt : now;
            }
        }
        heardAt = now;
        forsaken = false;
        member.heardAt = now;
        if (isOutOfOrder(member, report, period, now)) {
            return false;
        }
        member.setReporterTime(report.time());
        member.reports.beat(now, interval);
        if (!report.load().isEmpty()) {
            awaited -= member.awaited ? 1 : 0;
            member.awaited = false;
            reporters += member.reading.hasPending() ? 0 : 1;
            member.loads.beat(now, interval);
            member.reading.add(report.load());
        }
        return true;
    }

    /** The newest report is the clock, so that nobody expires while nobody is heard, unless it said goodbye. */
    boolean hasExpired(Member member, long now) {
        return (member.saidDraining || forsaken ? now : heardAt) - member.heardAt >= expireAfter;
    }

    /** Begins a round, and returns whether anyone has expired. The caller then closes every reading. */
    boolean advance(long now) {
        periods.clear();
        awaited = 0;
        reporters = 0;
        boolean anyExpired = false;
        List<Member> heardOnce = new ArrayList<>();
        for (Member member : members) {
            anyExpired |= hasExpired(member, now);
            if (member.loads.hasPeriod()) {
                periods.add((double) member.loads.periodOr(0));
                expect(member, member.loads.periodOr(0), now);
            } else if (member.loads.hasBegun()) {
                heardOnce.add(member);
            }
        }
        typicalPeriod = periods.size() > 0 ? (long) periods.median() : 0;
        long assumed = Math.max(leastAssumed, periods.size() > 0 ? typicalPeriod : expireAfter / MISSED_PERIODS);
        heardOnce.forEach(member -> expect(member, assumed, now));
        return anyExpired;
    }

    boolean hasNewLoads() {
        return reporters > 0;
    }

    /** Whether all who report once a round have done so. Until periods are known, that is everyone. */
    boolean hasHeardEveryone() {
        return hasNewLoads() && (typicalPeriod > 0 ? awaited == 0 : reporters >= members.size());
    }

    /** The median time between an endpoint's loads, or 0 if nobody has reported twice. */
    long typicalPeriod() {
        return typicalPeriod;
    }

    void carry(Checkpoint checkpoint) {
        heardAt = checkpoint.time(heardAt);
        typicalPeriod = checkpoint.number(typicalPeriod);
        awaited = checkpoint.number(awaited);
        reporters = checkpoint.number(reporters);
        forsaken = checkpoint.flag(forsaken);
    }

    private void expect(Member member, long ownPeriod, long now) {
        long period = Math.max(interval, ownPeriod);
        member.silent = member.loads.since(now) > MISSED_PERIODS * period;
        member.awaited = !member.silent && !member.saidDraining && 2 * period < 3 * interval;
        awaited += member.awaited ? 1 : 0;
    }

    private static boolean isOutOfOrder(Member member, Report report, long period, long now) {
        Instant time = report.time();
        Instant newest = member.reporterTime();
        if (time == null || newest == null || time.isAfter(newest)) {
            return false;
        }
        if (time.equals(newest)) {
            // A goodbye may follow the last report within one tick of a coarse clock.
            return !report.draining() || member.saidDraining;
        }
        // When only older times arrive for this long, the reporter's clock has stepped back.
        return member.reports.since(now) < 2 * period;
    }
}
