package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Listed;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Who belongs to a service, and in what state: joining, slow start, drains and expiry. */
final class Roster {
    /** Endpoints that register within this many intervals of the first are one new fleet, and start level. */
    private static final int FOUNDING_INTERVALS = 2;

    private final Map<Address, Member> byAddress = new HashMap<>();
    private final List<Member> members = new ArrayList<>();
    private final Ledger ledger = new Ledger();
    private final Liveness liveness;
    private List<Member> rotation = List.of();
    private List<Member> warming = List.of();
    private Set<Address> drained = Set.of();
    private ServiceConfig config;
    private boolean known;
    private boolean changed;
    private boolean wasListed;
    private boolean wasExact;
    private boolean toldListings;
    private boolean toldDrains;
    private long foundingEnds;

    Roster(ServiceConfig config, long now) {
        this.config = config;
        this.liveness = new Liveness(ledger, config, now);
        this.foundingEnds = now;
        wasListed = isListed();
        wasExact = isExact();
    }

    void restore(RoutingTable table, long now) {
        known = true;
        for (Endpoint endpoint : table.endpoints()) {
            Member member = join(endpoint.address(), now);
            member.hostname = endpoint.hostname();
            member.zone = endpoint.zone();
            member.labels = endpoint.labels();
            ledger.ramp[member.row] = endpoint.ramp();
            member.rampedAt = now;
            ledger.saidDraining[member.row] = endpoint.weight() == 0;
            ledger.silent[member.row] = endpoint.state() == Endpoint.State.SILENT;
            member.inherited = endpoint;
        }
        ledger.seat(select(members, member -> !ledger.saidDraining[member.row]), now);
    }

    void configure(ServiceConfig next, long now) {
        config = next;
        liveness.configure(next);
        adapt(now);
        changed = true;
    }

    /** Applies to a resumed roster the settings in force here, and what {@code replaced} had been told since. */
    void succeed(Roster replaced, long now) {
        adapt(now);
        if (replaced.toldListings) {
            list(
                    replaced.members.stream()
                            .map(member -> member.listing)
                            .filter(Objects::nonNull)
                            .toList(),
                    now);
        }
        if (replaced.toldDrains) {
            drain(replaced.drained);
        }
    }

    void list(Collection<Listed> listings, long now) {
        if (!isListed()) {
            return;
        }
        Map<Address, Listed> wanted = new HashMap<>();
        for (Listed listing : listings) {
            if (wanted.size() < Limits.ENDPOINTS_PER_SERVICE) {
                wanted.putIfAbsent(listing.address(), listing);
            }
        }
        remove(member -> !wanted.containsKey(member.address()), now);
        for (Listed listing : wanted.values()) {
            Member member = byAddress.get(listing.address());
            member = member != null ? member : join(listing.address(), now);
            Listed before = member.listing;
            if (!listing.equals(before)) {
                // What the listing no longer says is forgotten, until a report says it.
                member.zone = before == null || before.zone().isEmpty() ? member.zone : "";
                member.listing = listing;
                member.labels = listing.labels();
                describe(member, "", "");
                changed = true;
            }
        }
        changed |= !known;
        toldListings = true;
        known = true;
    }

    void drain(Set<Address> addresses) {
        for (Address address : drained) {
            Member member = byAddress.get(address);
            // A table does not say who drained an endpoint. One that has not spoken since was the operator's.
            if (member != null && !addresses.contains(address) && !ledger.reports.hasBegun(member.row)) {
                ledger.saidDraining[member.row] = false;
            }
        }
        changed |= !drained.equals(addresses);
        drained = Set.copyOf(addresses);
        toldDrains = true;
    }

    Receipt report(Report report, long now) {
        Member member = byAddress.get(report.address());
        if (member == null) {
            if (isListed()) {
                return Receipt.NOT_LISTED;
            }
            if (members.size() >= Limits.ENDPOINTS_PER_SERVICE) {
                return Receipt.TOO_MANY_ENDPOINTS;
            }
            if (members.isEmpty()) {
                foundingEnds = now + FOUNDING_INTERVALS * config.interval().toNanos();
            }
            member = join(report.address(), now);
            known = true;
        }
        if (!liveness.hear(member, report, now)) {
            return Receipt.OUT_OF_ORDER;
        }
        describe(member, report.hostname(), report.zone());
        changed |= ledger.saidDraining[member.row] != report.draining();
        ledger.saidDraining[member.row] = report.draining();
        return Receipt.ACCEPTED;
    }

    /** Lets a round's time pass. */
    void advance(long now) {
        if (liveness.advance(now) && !isListed()) {
            remove(member -> liveness.hasExpired(member.row, now), now);
            liveness.advance(now);
        }
        double slowStart = (double) config.slowStart().toNanos();
        for (Member member : select(warming, Member::isInRotation)) {
            ledger.ramp[member.row] =
                    slowStart > 0 ? Math.min(1, ledger.ramp[member.row] + (now - member.rampedAt) / slowStart) : 1;
            member.rampedAt = now;
        }
        warming = select(warming, this::isWarming);
    }

    /** Decides who is in rotation. Returns whether anything that a table shows may have changed since last time. */
    boolean settle(long now) {
        if (!changed) {
            return false;
        }
        changed = false;
        members.sort(Comparator.comparing(Member::address));
        List<Member> allowed = select(members, member -> !drained.contains(member.address()));
        List<Member> next = select(allowed, member -> !ledger.saidDraining[member.row]);
        // Reports never drain a service to nothing: the last ones to serve go on serving.
        next = next.isEmpty() ? select(allowed, Member::isInRotation) : next;
        next = next.isEmpty() ? allowed : next;
        boolean level = next.stream().noneMatch(Member::isInRotation)
                || config.slowStart().isZero();
        for (Member member : next) {
            if (!member.isInRotation()) {
                boolean returning = ledger.shown[member.row] != null;
                ledger.ramp[member.row] = level || (!returning && (isExact() || now - foundingEnds < 0)) ? 1 : 0;
                member.rampedAt = now;
                member.inherited = null;
                member.slot = -1;
            }
        }
        ledger.seat(next, now);
        rotation = next.equals(rotation) ? rotation : next;
        warming = select(rotation, this::isWarming);
        return true;
    }

    /** In order of address, once settled; so is {@link #rotation}. */
    List<Member> members() {
        return members;
    }

    List<Member> rotation() {
        return rotation;
    }

    /** Those of the rotation that are in slow start. */
    List<Member> warming() {
        return warming;
    }

    @Nullable
    Member find(Address address) {
        return byAddress.get(address);
    }

    boolean isDrained(Address address) {
        return drained.contains(address);
    }

    boolean isKnown() {
        return known;
    }

    boolean hasChanged() {
        return changed;
    }

    Ledger ledger() {
        return ledger;
    }

    Liveness liveness() {
        return liveness;
    }

    private void adapt(long now) {
        if (isExact() && !wasExact) {
            members.forEach(member -> ledger.ramp[member.row] = 1);
        }
        if (wasListed && !isListed()) {
            for (Member member : members) {
                member.listing = null;
                member.labels = Map.of();
                ledger.heardAt[member.row] = now;
            }
        }
        changed |= wasExact != isExact() || wasListed != isListed();
        wasExact = isExact();
        wasListed = isListed();
    }

    void carry(Checkpoint checkpoint) {
        List<Member> carried = checkpoint.members(members);
        if (checkpoint.isReading()) {
            members.addAll(carried);
            members.forEach(member -> byAddress.put(member.address(), member));
        }
        drained = Set.copyOf(checkpoint.addresses(drained.stream().sorted().toList()));
        rotation = checkpoint.members(rotation);
        warming = checkpoint.members(warming);
        known = checkpoint.flag(known);
        changed = checkpoint.flag(changed);
        wasListed = checkpoint.flag(wasListed);
        wasExact = checkpoint.flag(wasExact);
        foundingEnds = checkpoint.time(foundingEnds);
        ledger.carry(checkpoint);
        liveness.carry(checkpoint);
    }

    private void describe(Member member, String reportedHostname, String reportedZone) {
        Listed listing = member.listing;
        String hostname = firstGiven(listing == null ? "" : listing.hostname(), reportedHostname, member.hostname);
        String zone = firstGiven(listing == null ? "" : listing.zone(), reportedZone, member.zone);
        // Equal texts are not stored: each report has its own copies, which would then outlive it.
        if (!hostname.equals(member.hostname) || !zone.equals(member.zone)) {
            changed = true;
            member.hostname = hostname;
            member.zone = zone;
        }
    }

    private static String firstGiven(String listed, String reported, String known) {
        return !listed.isEmpty() ? listed : !reported.isEmpty() ? reported : known;
    }

    private Member join(Address address, long now) {
        Member member = ledger.add(address, now);
        member.rampedAt = now;
        byAddress.put(address, member);
        members.add(member);
        changed = true;
        return member;
    }

    private void remove(Predicate<Member> test, long now) {
        Set<Member> gone = Set.copyOf(select(members, test));
        if (!gone.isEmpty()) {
            members.removeAll(gone);
            gone.forEach(member -> byAddress.remove(member.address()));
            ledger.remove(gone, now);
            changed = true;
        }
    }

    private boolean isWarming(Member member) {
        return member.isInRotation() && !ledger.isWarm(member.row);
    }

    private static List<Member> select(List<Member> members, Predicate<Member> wanted) {
        return members.isEmpty() ? List.of() : members.stream().filter(wanted).toList();
    }

    private boolean isListed() {
        return !(config.discovery() instanceof ServiceConfig.Discovery.ByReport);
    }

    private boolean isExact() {
        return Strategies.isExact(config.strategy());
    }
}
