package io.evenkeel.control.membership;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Measurement.Observer;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.control.checkpoint.MembershipState;
import io.evenkeel.control.evidence.Cadence;
import io.evenkeel.control.statistics.Sample;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One service's members: joining, restarts, slow start's progress, drains, silence and expiry. Times are monotonic nanoseconds. */
public final class Membership {
    static final Comparator<Member> BY_ADDRESS = Comparator.comparing(Member::address);

    private static final String REPORTED = "report";

    /** Endpoints that register within this many intervals of the first are one new fleet, and start level. */
    private static final int FOUNDING_INTERVALS = 2;

    private final Map<Address, Member> byAddress = new LinkedHashMap<>();
    private final Collection<Member> members = byAddress.values();
    private final HostScale hostScale = new HostScale();
    private final Expiry expiry;
    private final RoundTimer timer;

    private List<Member> settled = List.of();
    private List<Member> rotation = List.of();
    private Set<Address> drained = Set.of();
    private Set<Address> unhealthy = Set.of();
    private ServiceConfig config;
    private boolean known;
    private boolean changed;
    private long foundingEnds;
    private OptionalLong listEnds = OptionalLong.empty();

    /** {@code published} is the table that the last owner left. */
    public Membership(ServiceConfig config, @Nullable RoutingTable published, long now) {
        this.config = config;
        expiry = new Expiry(now);
        timer = new RoundTimer(now, List.of());
        foundingEnds = now;
        if (published != null) {
            known = true;
            published.endpoints().forEach(row -> add(new Member(row, now)));
            awaitList();
            settle(now);
        }
    }

    public Membership(ServiceConfig config, MembershipState state, long now) {
        this.config = config;
        state.getMembersList().forEach(member -> add(new Member(member, now)));
        expiry = new Expiry(now - state.getHeardAge());
        listEnds = state.hasListEndsAge() ? OptionalLong.of(now - state.getListEndsAge()) : OptionalLong.empty();
        timer = new RoundTimer(now - state.getRoundAge(), members);
        drained = addresses(state.getDrainedList());
        unhealthy = addresses(state.getUnhealthyList());
        known = state.getKnown();
        foundingEnds = now - state.getFoundingEndsAge();
        settle(now);
        adapt(state.getListed(), now);
    }

    public void configure(ServiceConfig next, long now) {
        boolean wasListed = isListed();
        boolean wasStatic = config.isStatic();
        boolean sameList = next.discovery().equals(config.discovery());
        config = next;
        if (!sameList) {
            awaitList();
        }
        listEnds = isListed() ? OptionalLong.empty() : listEnds;
        if (next.isStatic() && !wasStatic) {
            members.forEach(member -> member.ramp = 1);
        }
        adapt(wasListed, now);
        changed = true;
    }

    public void list(Collection<DiscoveredEndpoint> listings, long now) {
        if (!isListed()) {
            return;
        }
        Map<Address, DiscoveredEndpoint> wanted = new HashMap<>();
        for (DiscoveredEndpoint listing : listings) {
            if (wanted.size() < Limits.ENDPOINTS_PER_SERVICE) {
                wanted.putIfAbsent(listing.address(), listing);
            }
        }
        remove(member -> !wanted.containsKey(member.address) || member.isReplacedBy(wanted.get(member.address)));
        for (DiscoveredEndpoint listing : wanted.values()) {
            Member member = byAddress.get(listing.address());
            member = member != null ? member : add(new Member(listing.address(), now));
            if (member.awaitsListing || !listing.equals(member.listing)) {
                member.take(listing);
                changed = true;
            }
        }
        changed |= !known;
        known = true;
    }

    public void endList(long at) {
        listEnds = OptionalLong.of(at);
    }

    public boolean isListEnding() {
        return listEnds.isPresent();
    }

    public void drain(Set<Address> addresses) {
        drained = keepOut(drained, addresses);
    }

    public void unhealthy(Set<Address> addresses) {
        unhealthy = keepOut(unhealthy, addresses);
    }

    public ReportResult report(Report report, long now) {
        Member member = byAddress.get(report.address());
        if (member == null) {
            if (isListed()) {
                return ReportResult.NOT_LISTED;
            }
            if (members.size() >= Limits.ENDPOINTS_PER_SERVICE) {
                return ReportResult.TOO_MANY_ENDPOINTS;
            }
            if (members.isEmpty()) {
                foundingEnds = now + FOUNDING_INTERVALS * interval();
            }
            member = add(new Member(report.address(), now));
            known = true;
        }
        // Even a report that is out of order shows its sender to be alive.
        hear(member, member.reports, now);
        if (isOutOfOrder(member, report, now)) {
            return ReportResult.OUT_OF_ORDER;
        }
        if (member.isRestartedBy(report)) {
            member = restart(member, now);
        }
        member.reports.beat(now, interval());
        changed |= member.take(report);
        addLoad(member, REPORTED, Observer.ENDPOINT, report.load(), now);
        return ReportResult.ACCEPTED;
    }

    /** Ignores a measurement of an address that is no member. */
    public void measure(Measurement measurement, long now) {
        Member member = byAddress.get(measurement.address());
        Observer observer = measurement.observer();
        if (member == null) {
            return;
        }
        if (observer == Observer.HOST && member.evidence.overrules(measurement.load(), now, interval())) {
            hostScale.compare(member, measurement.load());
        } else if (measurement.restarted()) {
            // One whose reports name their instance says so itself.
            if (member.instances.isEmpty()) {
                restart(member, now);
            }
        } else if (observer == Observer.CLIENTS) {
            member.evidence.calls().add(measurement, now);
        } else {
            Load load = observer == Observer.HOST ? hostScale.convert(member, measurement.load()) : measurement.load();
            addLoad(member, measurement.origin(), observer, load, now);
            hear(member, member.evidence.isEmpty() ? member.reports : member.evidence.cadence(), now);
        }
    }

    public long nextRound() {
        return timer.nextRound(interval(), members.size());
    }

    /** Lets a round's time pass, and gives every member its reading. */
    public ReportCoverage beginRound(long now) {
        long interval = interval();
        long expireAfter = config.expireAfter().toNanos();
        if (!isListed()) {
            remove(member -> expiry.hasExpired(member, expireAfter, now));
        }
        hostScale.update(member -> member.equals(byAddress.get(member.address)));
        long assumedPeriod = assumedPeriod();
        int reporters = 0;
        int silent = 0;
        for (Member member : members) {
            member.evidence.calls().close(now, interval);
            if (!member.evidence.isEmpty()) {
                member.silent = !member.evidence.close(now, interval, assumedPeriod);
            }
            if (member.inRotation) {
                warm(member, now);
                // A listed endpoint stays however long it is dead, and must not freeze the others for that long.
                boolean counts =
                        member.silent ? !expiry.hasExpired(member, expireAfter, now) : !member.evidence.isEmpty();
                reporters += counts ? 1 : 0;
                silent += counts && member.silent ? 1 : 0;
            }
        }
        return new ReportCoverage(timer.begin(members, now, interval, assumedPeriod), reporters, silent);
    }

    /** Decides who is in rotation. Returns whether anything that a table shows may have changed since last time. */
    @CanIgnoreReturnValue
    public boolean settle(long now) {
        if (listEnds.isPresent() && now - listEnds.getAsLong() >= 0) {
            listEnds = OptionalLong.empty();
            remove(member -> !member.reports.hasBegun());
        }
        if (!changed) {
            return false;
        }
        changed = false;
        settled = members.stream().sorted(BY_ADDRESS).toList();
        for (Member member : members) {
            member.drained = drained.contains(member.address);
            member.unhealthy = unhealthy.contains(member.address);
        }
        List<Member> allowed = select(settled, member -> !member.drained && !lacksWeight(member));
        List<Member> next = select(allowed, member -> !member.saidDraining && !member.unhealthy);
        if (next.isEmpty() && isListed()) {
            // The list says that they exist, and it may be only their agents that stopped. The last ones go on serving.
            next = select(allowed, member -> member.inRotation);
            next = next.isEmpty() ? allowed : next;
        }
        boolean allLevel = next.stream().noneMatch(member -> member.inRotation)
                || config.slowStart().isZero();
        boolean newLevel = config.isStatic() || now - foundingEnds < 0;
        for (Member member : select(next, member -> !member.inRotation)) {
            member.ramp = allLevel || (newLevel && !member.inTable) ? 1 : 0;
            member.rampedAt = now;
            member.inherited = null;
        }
        for (Member member : members) {
            member.inRotation = false;
            member.inTable = true;
        }
        next.forEach(member -> member.inRotation = true);
        rotation = next.equals(rotation) ? rotation : next;
        return true;
    }

    /** In no order, and with those that have joined since it was last settled. */
    public Collection<Member> all() {
        return Collections.unmodifiableCollection(members);
    }

    /** In order of address, as last settled. */
    public List<Member> members() {
        return settled;
    }

    /** In order of address. It is the same object until its members change. */
    public List<Member> rotation() {
        return rotation;
    }

    public @Nullable Member find(Address address) {
        return byAddress.get(address);
    }

    /** False until a list, a report or a table has said who the members are. */
    public boolean isKnown() {
        return known;
    }

    public boolean hasChanged() {
        return changed;
    }

    /** Call once settled. */
    public MembershipState snapshot(long now) {
        MembershipState.Builder state = MembershipState.newBuilder();
        listEnds.ifPresent(at -> state.setListEndsAge(now - at));
        return state.addAllMembers(Lists.transform(settled, member -> member.snapshot(now)))
                .addAllDrained(drained.stream().map(Address::toString).toList())
                .addAllUnhealthy(unhealthy.stream().map(Address::toString).toList())
                .setKnown(known)
                .setListed(isListed())
                .setHeardAge(now - expiry.heardAt)
                .setFoundingEndsAge(now - foundingEnds)
                .setRoundAge(now - timer.roundAt())
                .build();
    }

    /** Only a file gives weights. */
    private void awaitList() {
        boolean byFile =
                config.discovery() instanceof Discovery.Fixed || config.discovery() instanceof Discovery.Unknown;
        members.forEach(member -> member.awaitsListing = byFile);
    }

    /** Under weights from a file, one that is to come back has none until the file's names are resolved. */
    private boolean lacksWeight(Member member) {
        return member.awaitsListing && !member.inRotation && config.isStatic();
    }

    private void adapt(boolean wasListed, long now) {
        if (wasListed && !isListed()) {
            for (Member member : members) {
                member.unlist();
                member.heardAt = now;
            }
            changed = true;
        }
    }

    @CanIgnoreReturnValue
    private Member restart(Member member, long now) {
        timer.stopAwaiting(member);
        return add(member.restarted(now));
    }

    /** Returns the new set of those that are kept out for one reason. */
    private Set<Address> keepOut(Set<Address> before, Set<Address> next) {
        for (Address address : Sets.difference(before, next)) {
            Member member = byAddress.get(address);
            // Unless it is known to have said goodbye as well, it had not taken itself out.
            if (member != null && !member.saidGoodbye && !member.reports.hasBegun()) {
                member.saidDraining = false;
            }
        }
        changed |= !before.equals(next);
        return Set.copyOf(next);
    }

    private static Set<Address> addresses(List<String> texts) {
        return texts.stream().map(Address::parse).collect(Collectors.toUnmodifiableSet());
    }

    private void hear(Member member, Cadence cadence, long now) {
        long missed = Cadence.MISSED_PERIODS * Math.max(interval(), cadence.periodOr(0));
        expiry.heard(member, members, Math.min(missed, config.expireAfter().toNanos()), now);
    }

    private void addLoad(Member member, String origin, Observer observer, Load load, long now) {
        if (!load.isEmpty()) {
            timer.heard(member);
            member.evidence.add(origin, observer, load, now, interval());
        }
    }

    private boolean isOutOfOrder(Member member, Report report, long now) {
        Instant time = report.time();
        Instant newest = member.reporterTime;
        if (time == null || newest == null || time.isAfter(newest)) {
            return false;
        }
        if (time.equals(newest)) {
            // A goodbye may follow the last report within one tick of a coarse clock.
            return !report.draining() || member.saidDraining;
        }
        // When only older times arrive for this long, the reporter's clock has stepped back.
        return member.reports.since(now) < 2 * Math.max(interval(), member.reports.periodOr(0));
    }

    /** One that has been heard only once is taken to report as often as the median of the rest. */
    private long assumedPeriod() {
        if (members.stream()
                .allMatch(member ->
                        member.evidence.isEmpty() || member.evidence.cadence().hasPeriod())) {
            return interval();
        }
        Sample periods = Sample.of(
                members,
                member ->
                        member.evidence.isEmpty() || !member.evidence.cadence().hasPeriod()
                                ? Double.NaN
                                : (double) member.evidence.cadence().periodOr(0));
        long usual = periods.size() > 0
                ? (long) periods.median()
                : config.expireAfter().toNanos() / Cadence.MISSED_PERIODS;
        return Math.max(usual, config.slowestSource().toNanos());
    }

    private void warm(Member member, long now) {
        if (member.ramp < 1) {
            double slowStart = (double) config.slowStart().toNanos();
            member.ramp = slowStart > 0 ? Math.min(1, member.ramp + (now - member.rampedAt) / slowStart) : 1;
            member.rampedAt = now;
        }
    }

    @CanIgnoreReturnValue
    private Member add(Member member) {
        byAddress.put(member.address, member);
        changed = true;
        return member;
    }

    private void remove(Predicate<Member> gone) {
        changed |= members.removeIf(gone);
    }

    private static List<Member> select(List<Member> members, Predicate<Member> wanted) {
        return members.stream().filter(wanted).toList();
    }

    private long interval() {
        return config.interval().toNanos();
    }

    private boolean isListed() {
        return config.hasList();
    }
}
