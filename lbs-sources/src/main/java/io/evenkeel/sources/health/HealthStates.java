package io.evenkeel.sources.health;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides from the results of probes which of a service's endpoints are out of rotation. Not thread-safe.
 *
 * <p>A failed probe may be the prober's fault, and then all fail, one after another. So an endpoint is taken out only if a
 * quarter of those in rotation passed a probe <em>between</em> its first failure and its last. A count of failing endpoints
 * would not do: it is low when an outage of the prober begins, and again when it ends.
 */
final class HealthStates {
    static final int FAILURES_TO_LEAVE = 3;
    static final int PASSES_TO_RETURN = 2;

    /** After this many, hurrying tells nothing more. */
    private static final int HURRIED_FAILURES = 8;

    /** Times are places in the order of events. */
    private static final class ProbeHistory {
        /** How many passes in a row it still needs; 0 while it is in rotation. */
        int passesNeeded;

        int failures;
        String cause = "";
        long began;
        long firstFailed;
        /** When its last probe began, if that passed. */
        long passedFrom;

        boolean proberProven;

        /** It was added to the list, and waits for its first pass. */
        boolean waiting;

        boolean isOut() {
            return passesNeeded > 0;
        }

        boolean isPassing() {
            return !isOut() && passedFrom > 0;
        }
    }

    private final Map<Address, ProbeHistory> endpoints = new HashMap<>();

    /** Those in rotation whose last probe passed. */
    private final Set<ProbeHistory> passing = new HashSet<>();

    private int inRotation;
    private long events;

    /** Carries on from a table with these endpoints, some of them out. */
    HealthStates(Set<Address> known, Set<Address> out) {
        known.forEach(address -> endpoints.put(address, new ProbeHistory()));
        out.forEach(address ->
                endpoints.computeIfAbsent(address, key -> new ProbeHistory()).passesNeeded = PASSES_TO_RETURN);
        recount();
    }

    /** A newcomer waits for its first pass, unless it replaces so many that the rest could not carry the load meanwhile. */
    void list(Set<Address> listed) {
        int before = inRotation;
        endpoints.keySet().retainAll(listed);
        recount();
        boolean canWait = 2 * inRotation > before;
        for (Address address : Sets.difference(listed, endpoints.keySet()).immutableCopy()) {
            ProbeHistory newcomer = new ProbeHistory();
            newcomer.waiting = canWait;
            newcomer.passesNeeded = canWait ? 1 : 0;
            endpoints.put(address, newcomer);
        }
        recount();
    }

    /** For one that cannot be probed. Returns whether it has joined the rotation, as a newcomer does without a check. */
    boolean skip(Address address) {
        ProbeHistory endpoint = of(address);
        boolean joins = endpoint.waiting;
        if (joins) {
            endpoint.waiting = false;
            endpoint.passesNeeded = 0;
            inRotation++;
        }
        return joins;
    }

    void begin(Address address) {
        ProbeHistory endpoint = of(address);
        endpoint.began = ++events;
        endpoint.proberProven = !endpoint.isOut()
                && endpoint.failures >= FAILURES_TO_LEAVE - 1
                && isEnough(passing.size())
                && isEnough(passing.stream()
                        .filter(other -> other.passedFrom > endpoint.firstFailed)
                        .count());
    }

    /** {@code failure} is null for a pass. Returns whether the endpoint has left or returned. */
    boolean end(Address address, @Nullable String failure) {
        ProbeHistory endpoint = of(address);
        boolean wasOut = endpoint.isOut();
        if (failure == null) {
            endpoint.failures = 0;
            endpoint.passedFrom = endpoint.began;
            endpoint.passesNeeded = Math.max(0, endpoint.passesNeeded - 1);
        } else {
            endpoint.firstFailed = endpoint.failures == 0 ? ++events : endpoint.firstFailed;
            endpoint.failures = Math.min(endpoint.failures + 1, HURRIED_FAILURES);
            endpoint.cause = failure;
            endpoint.passedFrom = 0;
            // Under a broken check, a list that is replaced bit by bit would otherwise dwindle to its last few.
            boolean spared = endpoint.waiting && endpoint.failures >= FAILURES_TO_LEAVE && !isEnough(passing.size());
            endpoint.passesNeeded = (wasOut && !spared) || endpoint.proberProven ? PASSES_TO_RETURN : 0;
        }
        endpoint.waiting &= endpoint.isOut();
        inRotation += Boolean.compare(wasOut, endpoint.isOut());
        if (endpoint.isPassing()) {
            passing.add(endpoint);
        } else {
            passing.remove(endpoint);
        }
        return endpoint.isOut() != wasOut;
    }

    /** Whether it seems about to leave or return, so that its next probe should come soon. */
    boolean isChanging(Address address) {
        ProbeHistory endpoint = of(address);
        return endpoint.isOut()
                ? endpoint.failures == 0
                : endpoint.failures > 0 && endpoint.failures < HURRIED_FAILURES;
    }

    Set<Address> out() {
        return Set.copyOf(Maps.filterValues(endpoints, ProbeHistory::isOut).keySet());
    }

    /** Those that are out and fail, with the reasons. */
    Map<Address, String> failing() {
        return Maps.transformValues(
                Maps.filterValues(endpoints, endpoint -> endpoint.isOut() && endpoint.failures > 0),
                endpoint -> endpoint.cause);
    }

    /** Those that stay in rotation only because nearly all fail, with the reasons. */
    Map<Address, String> spared() {
        Map<Address, ProbeHistory> failing =
                Maps.filterValues(endpoints, endpoint -> !endpoint.isOut() && endpoint.failures >= FAILURES_TO_LEAVE);
        return isEnough(inRotation - failing.size())
                ? Map.of()
                : Maps.transformValues(failing, endpoint -> endpoint.cause);
    }

    private boolean isEnough(long count) {
        return 4 * count >= inRotation;
    }

    private void recount() {
        inRotation = endpoints.size()
                - Maps.filterValues(endpoints, ProbeHistory::isOut).size();
        passing.clear();
        endpoints.values().stream().filter(ProbeHistory::isPassing).forEach(passing::add);
    }

    private ProbeHistory of(Address address) {
        return Objects.requireNonNull(endpoints.get(address));
    }
}
