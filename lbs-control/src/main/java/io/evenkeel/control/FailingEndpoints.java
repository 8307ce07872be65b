package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Calls;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FleetReview.Extent;
import io.evenkeel.api.FleetReview.Failures;
import io.evenkeel.control.evidence.Reading;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Says who fails requests, for operators. A verdict stands until it is clearly wrong, so that it does not flap. */
final class FailingEndpoints {
    /** Fewer recent failures than this prove nothing, and nor do fewer successes. */
    private static final double EVIDENCE = 3;

    /** An endpoint is failing when its rate is this far above the fleet's, beyond chance. */
    private static final double MARGIN = 0.05;

    private static final double MANY = 0.2;
    private static final double NEARLY_ALL = 0.9;

    /** Recent requests and the failed among them, as counts that halve with each new measurement. */
    private record Tally(double requests, double failures) {
        static final Tally NONE = new Tally(0, 0);

        /** NaN without a request. */
        double rate() {
            return requests < 1 ? Double.NaN : failures / requests;
        }
    }

    private Failures last = Failures.NONE;

    /** Those that were well when most last failed. They need not prove it again. */
    private Set<Address> well = Set.of();

    /** Call once a round. {@code byClients} has each member's recent calls. */
    Failures judge(List<Member> rotation, List<Calls> byClients) {
        List<Tally> tallies = new ArrayList<>(rotation.size());
        double requests = 0;
        double failures = 0;
        for (int row = 0; row < rotation.size(); row++) {
            Calls seen = byClients.get(row);
            Tally tally = worse(own(rotation.get(row)), new Tally(seen.ended(), seen.failed()));
            tallies.add(tally);
            requests += tally.requests;
            failures += tally.failures;
        }
        // With no traffic nothing fails, but silence is no recovery.
        boolean calm = last.endpoints().isEmpty()
                ? failures == 0
                : requests < 1 && rotation.stream().noneMatch(member -> member.state() == Endpoint.State.SILENT);
        last = calm ? Failures.NONE : judge(rotation, tallies, new Tally(requests, failures));
        well = last.endpoints().isEmpty() ? Set.of() : well;
        return last;
    }

    private Failures judge(List<Member> rotation, List<Tally> tallies, Tally all) {
        // The lower quartile, so that the healthy are the standard even when most endpoints fail.
        double quartile = Sample.of(tallies, Tally::rate).quantile(0.25);
        boolean proven = all.failures >= EVIDENCE;
        if (last.extent() == Extent.NEARLY_ALL
                ? all.rate() > NEARLY_ALL / 2 && quartile > MANY
                : proven && all.rate() >= NEARLY_ALL && quartile > MANY) {
            return new Failures(Extent.NEARLY_ALL, all.rate(), inOutage(rotation, tallies));
        }
        // An outage names endpoints on little evidence, so its verdicts end with it.
        Map<Address, Double> before = last.extent() == Extent.NEARLY_ALL ? Map.of() : last.endpoints();
        double usual = quartile < MANY ? quartile : standard(rotation, tallies, quartile);
        Map<Address, Double> failing = new HashMap<>();
        for (int row = 0; row < rotation.size(); row++) {
            Member member = rotation.get(row);
            Tally tally = tallies.get(row);
            Double was = before.get(member.address());
            if (was != null && tally.requests < EVIDENCE) {
                // It has lost its traffic or is silent, and has had no chance to show a recovery.
                failing.put(member.address(), was);
            } else if (was == null ? beginsToFail(tally, usual) : excess(tally, usual) > MARGIN / 2) {
                failing.put(member.address(), tally.rate());
            }
        }
        boolean many = last.extent() == Extent.MANY ? usual > MANY / 2 : proven && usual >= MANY;
        return new Failures(many ? Extent.MANY : Extent.FEW, all.rate(), Map.copyOf(failing));
    }

    /** Those that fail most of their requests, or did when they last had any: Envoy stops calling some. */
    private Map<Address, Double> inOutage(List<Member> rotation, List<Tally> tallies) {
        Map<Address, Double> failing = new HashMap<>();
        for (int row = 0; row < rotation.size(); row++) {
            Address address = rotation.get(row).address();
            double rate = tallies.get(row).rate();
            double known = Double.isNaN(rate) ? last.endpoints().getOrDefault(address, 0.0) : rate;
            if (known > NEARLY_ALL / 2) {
                failing.put(address, known);
            }
        }
        return Map.copyOf(failing);
    }

    /** Where even the quartile fails, the few that are well are the standard, if there are any. */
    private double standard(List<Member> rotation, List<Tally> tallies, double quartile) {
        Set<Address> found = new HashSet<>();
        Tally together = Tally.NONE;
        for (int row = 0; row < rotation.size(); row++) {
            Address address = rotation.get(row).address();
            Tally tally = tallies.get(row);
            // Four standard deviations, whatever the rate.
            double chance = 2 / Math.sqrt(tally.requests);
            if (tally.rate() < quartile / 4 && (well.contains(address) || tally.rate() + chance < quartile)) {
                found.add(address);
                together = new Tally(together.requests + tally.requests, together.failures + tally.failures);
            }
        }
        well = found;
        return found.isEmpty() ? quartile : together.rate();
    }

    private static boolean beginsToFail(Tally tally, double usual) {
        double chance = Math.sqrt(Math.max(usual, MARGIN / 5) / tally.requests);
        return tally.failures >= EVIDENCE && excess(tally, usual) > MARGIN + 3 * chance;
    }

    private static double excess(Tally tally, double usual) {
        return tally.rate() - 1.5 * usual;
    }

    private static Tally own(Member member) {
        Reading reading = member.reading();
        return member.state() == Endpoint.State.SILENT || !reading.figures().has(Figure.EPS)
                ? Tally.NONE
                : new Tally(reading.requests(), reading.failures());
    }

    /** A server does not count the calls that never reach it, and not every client reports. */
    private static Tally worse(Tally own, Tally byClients) {
        return own.requests < 1 || (byClients.failures >= EVIDENCE && byClients.rate() > own.rate()) ? byClients : own;
    }
}
