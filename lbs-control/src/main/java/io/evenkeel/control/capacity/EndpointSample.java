package io.evenkeel.control.capacity;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import java.util.List;
import java.util.Set;

/**
 * One endpoint in one round. A figure that is not known is NaN.
 *
 * @param load the greatest of its fractions
 * @param rps its requests a second
 * @param weight over the mean of its peers'
 * @param share its traffic over what equal weights would give it. Where its weight and its requests disagree on that, the
 *     one nearer to 1 counts, so weights that clients ignore get no credit.
 * @param rate its requests, or without counts the part of its peers' load that its weight would account for
 * @param fresh whether the load is new in this round
 */
record EndpointSample(
        Member member,
        Condition condition,
        double load,
        double rps,
        double weight,
        double share,
        double rate,
        boolean fresh) {

    enum Condition {
        WELL,
        /** Its requests cost more than they will. */
        WARMING,
        /** A failure costs less than an answer, so its load says nothing of the machine. */
        SICK,
        SILENT
    }

    /** By row. */
    static EndpointSample[] of(FleetSample fleet, RequestSource source) {
        List<Member> rotation = fleet.rotation();
        Metric[] fractions = fractions(fleet.config().metrics());
        EndpointSample[] all = new EndpointSample[rotation.size()];
        for (int[] rows : fleet.peers()) {
            Mean weights = new Mean();
            Mean requests = new Mean();
            Mean loads = new Mean();
            for (int row : rows) {
                Member member = rotation.get(row);
                EndpointSample raw = read(member, condition(member, fleet), fractions, source, fleet.weights()[row]);
                all[row] = raw;
                if (raw.isUsable()) {
                    weights.add(raw.weight);
                    requests.add(raw.rps);
                    loads.add(raw.load);
                }
            }
            if (weights.count() == 0) {
                for (int row : rows) {
                    weights.add(all[row].weight);
                }
            }
            for (int row : rows) {
                all[row] = all[row].among(weights.value(), requests.value(), loads.value(), source);
            }
        }
        return all;
    }

    boolean isAvailable() {
        return condition == Condition.WELL || condition == Condition.WARMING;
    }

    /** Whether its load shows what requests cost it. */
    boolean isUsable() {
        return condition == Condition.WELL && !Double.isNaN(load);
    }

    /** For an endpoint with no fraction of its own, the part of this limit that it serves stands for one. */
    EndpointSample withLoadFrom(double limitRps) {
        return Double.isNaN(load)
                ? new EndpointSample(member, condition, rps / limitRps, rps, weight, share, rate, true)
                : this;
    }

    private EndpointSample among(double meanWeight, double meanRps, double meanLoad, RequestSource source) {
        double relative = weight / meanWeight;
        return new EndpointSample(
                member,
                condition,
                load,
                rps,
                relative,
                nearerToOne(relative, rps / meanRps),
                source == RequestSource.NONE ? relative * meanLoad : rps,
                fresh);
    }

    private static EndpointSample read(
            Member member, Condition condition, Metric[] fractions, RequestSource source, double logWeight) {
        double load = Double.NaN;
        boolean fresh = false;
        for (Metric metric : fractions) {
            double value = member.reading().figures().value(metric.figure());
            if (value > load || Double.isNaN(load)) {
                load = value;
                fresh = member.reading().news().has(metric.figure());
            }
        }
        double rps = source.rps(member);
        return new EndpointSample(member, condition, load, rps, Math.exp(logWeight), 1, rps, fresh);
    }

    private static Metric[] fractions(Set<Metric> metrics) {
        return metrics.stream()
                .filter(metric -> metric != Metric.INFLIGHT)
                .sorted()
                .toArray(Metric[]::new);
    }

    private static Condition condition(Member member, FleetSample fleet) {
        if (member.state() == Endpoint.State.SILENT) {
            return Condition.SILENT;
        }
        if (!fleet.sick().isEmpty() && fleet.sick().contains(member.address())) {
            return Condition.SICK;
        }
        return member.state() == Endpoint.State.WARMING ? Condition.WARMING : Condition.WELL;
    }

    /** It is 1 if the two lie on either side of that. */
    private static double nearerToOne(double byWeight, double byRequests) {
        return Double.isNaN(byRequests)
                ? byWeight
                : Math.max(Math.min(byWeight, byRequests), Math.min(1, Math.max(byWeight, byRequests)));
    }
}
