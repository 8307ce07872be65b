package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Listed;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Spread;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One service's control loop, as a state machine: settings, endpoints and reports go in, and routing tables come out.
 *
 * <p>The caller owns the thread, the clock and the I/O. After each batch of inputs it asks {@link #untilDue}, calls
 * {@link #round} when that time has passed, and publishes the round's table if it is a new one. Every {@code now} is in
 * nanoseconds on one monotonic clock. Not thread-safe.
 */
public final class Balancer {
    private static final int MAX_SILENT_PERCENT = 15;

    /** Building a table takes time in proportion to its size, so a large service gathers changes for longer. */
    private static final long GATHER_NANOS_PER_ENDPOINT = 10_000;

    private final Strategies strategies;
    private Roster roster;
    private Blend blend;
    private Signals signals = new Signals();
    private Noise noise = new Noise();
    private Zones zones = new Zones();
    private Publisher publisher = new Publisher();
    private ServiceConfig config;
    private long roundAt;
    private long refreshedAt;
    private boolean roundHadReports;
    private boolean changed;
    private long skippedRounds;
    private @Nullable String holding = "waiting for load reports";

    /** @param published the table that the last owner left, from which this one carries on */
    public Balancer(ServiceConfig config, Strategies strategies, @Nullable RoutingTable published, long now) {
        this(config, strategies, now);
        blend.configure(config.strategy());
        if (published != null) {
            roster.restore(published, now);
            roster.settle(now);
            blend.restore(roster.rotation());
            publisher.restore(published, roster);
            zones.seat(config.clients().zoneAffinity(), roster.rotation());
            zones.restore(roster.ledger(), published.spill());
            changed = !published.clients().equals(config.clients());
        }
    }

    private Balancer(ServiceConfig config, Strategies strategies, long now) {
        this.config = config;
        this.strategies = strategies;
        roster = new Roster(config, now);
        blend = new Blend(strategies);
        zones.seat(config.clients().zoneAffinity(), List.of());
        roundAt = now;
        refreshedAt = now;
    }

    /** Keeps what has been learned. */
    public void configure(ServiceConfig next, long now) {
        if (!next.equals(config)) {
            config = next;
            roster.configure(next, now);
            blend.configure(next.strategy());
        }
    }

    /**
     * Sets the endpoints of a service whose endpoints are listed; one that registers by report ignores it. Until the
     * first call they are not known, and the table keeps those it has. Of a repeated address, the first counts.
     */
    public void list(Collection<Listed> endpoints, long now) {
        roster.list(endpoints, now);
    }

    /**
     * Says that the list is gone for good; call it after {@link #configure}. Endpoints of which none has ever reported then
     * expire by the clock, since their silence is no outage. The first report puts the usual rule back.
     */
    public void retireList() {
        roster.liveness().forsake();
    }

    /** Sets all the addresses that an operator has taken out of rotation. These can empty a service. */
    public void drain(Set<Address> addresses) {
        roster.drain(addresses);
    }

    /** Sets the shards that clients ask for, each as the labels that select it. */
    public void shards(Set<Map<String, String>> selectors) {}

    public Receipt report(Report report, long now) {
        return roster.report(report, now);
    }

    /** How long until {@link #round} has work to do; zero if it has now. Any input can shorten it. */
    public Duration untilDue(long now) {
        long wait = nextRound() - now;
        if (changed || roster.hasChanged()) {
            wait = Math.min(
                    wait,
                    refreshedAt + GATHER_NANOS_PER_ENDPOINT * roster.rotation().size() - now);
        }
        return Duration.ofNanos(Math.max(0, wait));
    }

    /** May be called at any time. Before a round is due it applies changes, and takes no control step. */
    public Round round(long now) {
        boolean due = now - nextRound() >= 0;
        refreshedAt = now;
        if (due) {
            roundAt = now;
            roundHadReports = roster.liveness().hasNewLoads();
            roster.advance(now);
        }
        changed |= roster.settle(now);
        if (changed) {
            zones.seat(config.clients().zoneAffinity(), roster.rotation());
        }
        Round.Outcome outcome = due ? observe() : Round.Outcome.REFRESHED;
        boolean stepped = outcome == Round.Outcome.STEPPED;
        if (!stepped) {
            Arrays.fill(roster.ledger().readings.fresh, false);
        }
        if (roster.isKnown()) {
            Law.Fleet fleet = new Law.Fleet(roster.rotation(), roster.ledger(), config.metrics(), noise.deviation());
            publisher.offer(config, roster, blend, zones, fleet, stepped, changed);
        }
        changed = false;
        return new Round(publisher.table(), outcome, blend.faults());
    }

    /** Takes time and memory in proportion to the number of endpoints. */
    public ServiceStatus status(long now) {
        Map<Address, Load> loads = new HashMap<>();
        Map<Address, Duration> ages = new HashMap<>();
        Ledger ledger = roster.ledger();
        for (Member member : roster.members()) {
            if (ledger.loads.hasBegun(member.row)) {
                loads.put(member.address(), ledger.inbox.latest(member.row));
                ages.put(member.address(), ledger.loads.age(member.row, now));
            }
        }
        return status(now, loads, ages);
    }

    /** As of the last call of {@link #round}. */
    public ServiceStatus status() {
        return status(refreshedAt);
    }

    /** The status without its figures for each endpoint, which is far cheaper. */
    public ServiceStatus summary(long now) {
        return status(now, Map.of(), Map.of());
    }

    /** Empty unless the address is in the table. */
    public Optional<Explanation> explain(Address address, long now) {
        Member member = roster.find(address);
        Ledger ledger = roster.ledger();
        Endpoint shown = member == null ? null : ledger.shown[member.row];
        if (member == null || shown == null) {
            return Optional.empty();
        }
        Pid.LastStep last = blend.lastStep(member);
        return Optional.of(new Explanation(
                shown,
                ledger.inbox.latest(member.row),
                ledger.loads.hasBegun(member.row) ? ledger.loads.age(member.row, now) : null,
                member.load(),
                signals.typical(),
                last == null ? null : last.step(),
                member.isInRotation()
                        ? Reasons.inRotation(
                                ledger, member.row, config.strategy(), holding(), last == null ? null : last.bound())
                        : Reasons.outOfRotation(roster.isDrained(address)),
                null));
    }

    /** All that it has learned and been told, but for its settings and a third-party strategy's own state. */
    public byte[] checkpoint(long now) {
        Checkpoint checkpoint = Checkpoint.toWrite(now, roster.ledger());
        carry(checkpoint, null);
        return checkpoint.finish();
    }

    /**
     * Goes on from another process's {@link #checkpoint}, as if no time had passed since. The settings, listings and
     * drains that this balancer has been given stand; any reports that it has taken are forgotten.
     *
     * @return false, with nothing changed, if the bytes are damaged, of another format or of another service
     */
    public boolean resume(byte[] bytes, long now) {
        Balancer resumed = new Balancer(config, strategies, now);
        try {
            Checkpoint checkpoint = Checkpoint.toRead(bytes, now, resumed.roster.ledger());
            resumed.carry(checkpoint, publisher.table());
            if (!checkpoint.isExhausted()) {
                return false;
            }
        } catch (RuntimeException unreadable) {
            return false;
        }
        resumed.roster.succeed(roster, now);
        resumed.changed |= resumed.blend.configure(config.strategy());
        resumed.changed |= resumed.zones.isOn() != config.clients().zoneAffinity();
        roster = resumed.roster;
        zones = resumed.zones;
        blend = resumed.blend;
        signals = resumed.signals;
        noise = resumed.noise;
        publisher = resumed.publisher;
        roundAt = resumed.roundAt;
        refreshedAt = resumed.refreshedAt;
        roundHadReports = resumed.roundHadReports;
        changed = resumed.changed;
        skippedRounds = resumed.skippedRounds;
        holding = resumed.holding;
        return true;
    }

    private void carry(Checkpoint checkpoint, @Nullable RoutingTable stored) {
        if (!checkpoint.text(config.service()).equals(config.service())) {
            throw new IllegalArgumentException("another service's");
        }
        roster.carry(checkpoint);
        blend.carry(checkpoint);
        signals.carry(checkpoint);
        noise.carry(checkpoint);
        zones.carry(checkpoint);
        publisher.carry(checkpoint, config, stored);
        roundAt = checkpoint.time(roundAt);
        refreshedAt = checkpoint.time(refreshedAt);
        roundHadReports = checkpoint.flag(roundHadReports);
        changed = checkpoint.flag(changed);
        skippedRounds = checkpoint.number(skippedRounds);
        holding = checkpoint.optional(holding, "", checkpoint::text);
    }

    private ServiceStatus status(long now, Map<Address, Load> loads, Map<Address, Duration> ages) {
        Ledger ledger = roster.ledger();
        long oldest = -1;
        for (int row = 0; row < ledger.serving(); row++) {
            oldest = ledger.loads.hasBegun(row) ? Math.max(oldest, Math.max(0, ledger.loads.since(row, now))) : oldest;
        }
        Spread spread = Spreads.of(ledger, config.metrics());
        return new ServiceStatus(
                spread == null ? null : spread.maxOverAvg(),
                holding(),
                skippedRounds,
                loads,
                ages,
                oldest < 0 ? null : Duration.ofNanos(oldest),
                spread,
                zones.crossZoneShare(),
                Map.of());
    }

    private @Nullable String holding() {
        return blend.faults().isEmpty() ? holding : String.join("; ", blend.faults());
    }

    /**
     * When endpoints report about once an interval, a round follows the last of their reports. On a timer of its own it
     * would add up to an interval of delay, and see now two reports and now none as the phases drifted.
     */
    private long nextRound() {
        long interval = config.interval().toNanos();
        if (!roster.liveness().isInStep()) {
            return roundAt + interval;
        }
        if (roster.liveness().hasHeardEveryone()) {
            return roundAt + (roundHadReports ? interval / 2 : 0);
        }
        return roundAt + interval + (roundHadReports ? interval / 4 : 0);
    }

    private Round.Outcome observe() {
        Ledger ledger = roster.ledger();
        blend.advance();
        zones.advance();
        Publisher.advance(ledger);
        long interval = config.interval().toNanos();
        for (int row = 0; row < ledger.size(); row++) {
            double seconds = (double) Numbers.greater(interval, ledger.loads.period(row)) * 1e-9;
            ledger.readings.close(row, ledger.inbox, ledger.applied[row], seconds);
        }
        int silent = 0;
        int reporters = 0;
        for (int row = 0; row < ledger.serving(); row++) {
            silent += ledger.silent[row] ? 1 : 0;
            reporters += ledger.silent[row] || ledger.loads.hasBegun(row) ? 1 : 0;
        }
        if (100 * silent > MAX_SILENT_PERCENT * reporters) {
            skippedRounds++;
            holding = silent + " of " + reporters + " endpoints are silent, more than " + MAX_SILENT_PERCENT + "%";
            return Round.Outcome.SKIPPED;
        }
        if (!roundHadReports) {
            holding = reporters == 0 ? "waiting for load reports" : holding;
            return Round.Outcome.HELD;
        }
        boolean enoughTraffic = signals.measure(ledger, config.metrics());
        if (!ledger.anyServing(ledger::isMeasured)) {
            holding = "no report shows load in any of the service's metrics";
            return Round.Outcome.HELD;
        }
        if (!zones.learn(
                ledger, enoughTraffic, rows -> Signals.isBusy(ledger, rows, config.metrics()), noise.deviation())) {
            holding = "too little traffic to learn from";
            return Round.Outcome.HELD;
        }
        noise.learn(ledger);
        holding = null;
        return Round.Outcome.STEPPED;
    }
}
