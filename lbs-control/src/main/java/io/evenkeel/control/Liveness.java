package io.evenkeel.control;

import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import java.time.Instant;
import java.util.stream.IntStream;

/** Follows when a service's endpoints are heard: whose report is in order, who is awaited, silent, or gone. */
final class Liveness {
    private static final int MISSED_PERIODS = 3;
    /** A period within this fraction of the interval, a fifth, is in step with it. */
    private static final int IN_STEP = 5;

    private final Ledger ledger;
    private long interval;
    private long expireAfter;
    private long leastAssumed;
    private long heardAt;
    private boolean anyPeriod;
    private boolean inStep = true;
    private int awaited;
    private int reporters;

    /** Whether silence is no sign of a broken reporting path, because nobody was ever expected to report. */
    private boolean forsaken;

    Liveness(Ledger ledger, ServiceConfig config, long now) {
        this.ledger = ledger;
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
        forsaken = IntStream.range(0, ledger.size()).noneMatch(ledger.reports::hasBegun);
    }

    /** Returns whether the report is in order, and so was taken. Even one that is not shows its sender to be alive. */
    boolean hear(Member member, Report report, long now) {
        int row = member.row;
        long period = Math.max(interval, ledger.reports.period(row));
        if (now - heardAt > Math.min(MISSED_PERIODS * period, expireAfter)) {
            // The reporting path is back. The first to be heard must not expire those still on their way.
            for (int other = 0; other < ledger.size(); other++) {
                ledger.heardAt[other] = ledger.saidDraining[other] ? ledger.heardAt[other] : now;
            }
        }
        heardAt = now;
        forsaken = false;
        ledger.heardAt[row] = now;
        if (isOutOfOrder(member, report, period, now)) {
            return false;
        }
        member.setReporterTime(report.time());
        ledger.reports.beat(row, now, interval);
        if (!report.load().isEmpty()) {
            awaited -= ledger.awaited[row] ? 1 : 0;
            ledger.awaited[row] = false;
            reporters += ledger.inbox.hasPending(row) ? 0 : 1;
            ledger.loads.beat(row, now, interval);
            ledger.inbox.add(row, report.load());
        }
        return true;
    }

    /** The newest report is the clock, so that nobody expires while nobody is heard, unless it said goodbye. */
    boolean hasExpired(int row, long now) {
        return (ledger.saidDraining[row] || forsaken ? now : heardAt) - ledger.heardAt[row] >= expireAfter;
    }

    /** Begins a round, and returns whether anyone has expired. The caller then closes every reading. */
    boolean advance(long now) {
        Cadences loads = ledger.loads;
        boolean anyExpired = false;
        boolean anyHeardOnce = false;
        int timed = 0;
        int faster = 0;
        int slower = 0;
        int expected = 0;
        for (int row = 0; row < ledger.size(); row++) {
            anyExpired |= hasExpired(row, now);
            if (loads.hasPeriod(row)) {
                long period = loads.period(row);
                timed++;
                faster += period < interval - interval / IN_STEP ? 1 : 0;
                slower += period > interval + interval / IN_STEP ? 1 : 0;
                expected += expect(row, period, now) ? 1 : 0;
            } else {
                anyHeardOnce |= loads.hasBegun(row);
            }
        }
        awaited = expected + (anyHeardOnce ? expectNewcomers(now) : 0);
        reporters = 0;
        anyPeriod = timed > 0;
        inStep = 2 * Math.max(faster, slower) <= timed;
        return anyExpired;
    }

    boolean hasNewLoads() {
        return reporters > 0;
    }

    /** Whether all who report once a round have done so. Until periods are known, that is everyone. */
    boolean hasHeardEveryone() {
        return hasNewLoads() && (anyPeriod ? awaited == 0 : reporters >= ledger.size());
    }

    /** False if most endpoints report much more often than once an interval, or most much less. */
    boolean isInStep() {
        return inStep;
    }

    void carry(Checkpoint checkpoint) {
        heardAt = checkpoint.time(heardAt);
        anyPeriod = checkpoint.flag(anyPeriod);
        inStep = checkpoint.flag(inStep);
        awaited = checkpoint.number(awaited);
        reporters = checkpoint.number(reporters);
        forsaken = checkpoint.flag(forsaken);
    }

    /** Those heard only once are taken to report as often as the median of the rest. Returns how many are awaited. */
    private int expectNewcomers(long now) {
        Cadences loads = ledger.loads;
        Sample periods = ledger.sample();
        IntStream.range(0, ledger.size())
                .filter(loads::hasPeriod)
                .forEach(row -> periods.add((double) loads.period(row)));
        long assumed =
                Math.max(leastAssumed, periods.size() > 0 ? (long) periods.median() : expireAfter / MISSED_PERIODS);
        int expected = 0;
        for (int row = 0; row < ledger.size(); row++) {
            expected += loads.hasBegun(row) && !loads.hasPeriod(row) && expect(row, assumed, now) ? 1 : 0;
        }
        return expected;
    }

    /** Decides whether it is silent, and returns whether it is awaited. */
    private boolean expect(int row, long ownPeriod, long now) {
        long period = Numbers.greater(interval, ownPeriod);
        boolean silent = ledger.loads.since(row, now) > MISSED_PERIODS * period;
        ledger.silent[row] = silent;
        ledger.awaited[row] = !silent && !ledger.saidDraining[row] && 2 * period < 3 * interval;
        return ledger.awaited[row];
    }

    private boolean isOutOfOrder(Member member, Report report, long period, long now) {
        Instant time = report.time();
        Instant newest = member.reporterTime();
        if (time == null || newest == null || time.isAfter(newest)) {
            return false;
        }
        if (time.equals(newest)) {
            // A goodbye may follow the last report within one tick of a coarse clock.
            return !report.draining() || ledger.saidDraining[member.row];
        }
        // When only older times arrive for this long, the reporter's clock has stepped back.
        return ledger.reports.since(member.row, now) < 2 * period;
    }
}
