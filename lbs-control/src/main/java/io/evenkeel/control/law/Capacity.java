package io.evenkeel.control.law;

import com.google.common.collect.Lists;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.control.checkpoint.LawState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.statistics.Weights;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The {@code capacity} strategy. It weighs by requests served per unit of load, as gRPC's client-side weighted round robin
 * does: {@code rps / (load + eps / rps)}, smoothed. It needs no feedback, so delay cannot upset it. Nor can it see what it
 * fails to level: upkeep, and clients that favour some endpoints.
 */
public final class Capacity implements Law {
    private static final double MIN_SMOOTHING = 0.05;
    private static final double SURPRISE = 0.3;

    /** Smoothed figures, and how many reports they are of. */
    private record Estimate(double rps, double load, int reports) {
        static final Estimate NONE = new Estimate(0, 0, 0);

        Estimate with(Load figures, Fleet fleet) {
            double fraction = figures.greatestFraction(fleet.metrics());
            double nextLoad = fraction > 0 || !fleet.metrics().contains(Metric.INFLIGHT)
                    ? fraction
                    : figures.value(Figure.INFLIGHT);
            double nextRps = figures.value(Figure.RPS);
            if (!(nextRps >= 1e-9 && nextLoad >= 1e-9)) {
                return this;
            }
            nextLoad += figures.value(Figure.EPS) > 0 ? Math.min(1, figures.value(Figure.EPS) / nextRps) : 0;
            // A change that noise cannot explain makes the past worthless.
            boolean surprise =
                    Math.abs(Math.log(nextRps / nextLoad * load / rps)) > Math.max(SURPRISE, 10 * fleet.noise());
            int count = surprise ? 2 : Math.min(reports + 1, 1000);
            double smoothing = Math.max(MIN_SMOOTHING, 1.0 / count);
            return new Estimate(rps + smoothing * (nextRps - rps), load + smoothing * (nextLoad - load), count);
        }
    }

    private final PerMember<Estimate> estimates = new PerMember<>();

    @Override
    public void weigh(Fleet fleet, double share, double[] weights) {
        List<Estimate> all = estimates.of(fleet.members(), member -> Estimate.NONE);
        boolean[] news = fleet.news();
        if (IntStream.range(0, news.length).noneMatch(row -> news[row])) {
            return;
        }
        // Those with an estimate divide their own total among themselves. The others keep their shares.
        double[] least = weights.clone();
        double[] most = weights.clone();
        double[] capacity = new double[weights.length];
        double held = 0;
        double total = 0;
        for (int row = 0; row < weights.length; row++) {
            Member member = fleet.members().get(row);
            Estimate estimate = news[row] ? all.get(row).with(member.reading().figures(), fleet) : all.get(row);
            all.set(row, estimate);
            if (estimate.reports > 0 && member.isMeasured(fleet.metrics())) {
                capacity[row] = estimate.rps / estimate.load;
                least[row] = Weights.MIN;
                most[row] = Weights.MAX;
                held += weights[row];
                total += capacity[row];
            }
        }
        for (int row = 0; row < weights.length; row++) {
            weights[row] = capacity[row] > 0 ? Math.max(Weights.MIN, held * capacity[row] / total) : weights[row];
        }
        Weights.fit(weights, least, most);
    }

    @Override
    public LawState snapshot() {
        LawState.Builder state = LawState.newBuilder();
        estimates
                .states()
                .forEach(known -> state.addCapacityBuilder()
                        .setRps(known.rps)
                        .setLoad(known.load)
                        .setReports(known.reports));
        return state.build();
    }

    @Override
    public void restore(LawState state, List<Member> rotation, List<Pool> pools) {
        estimates.set(
                rotation,
                Lists.transform(
                        state.getCapacityList(),
                        saved -> new Estimate(saved.getRps(), saved.getLoad(), saved.getReports())));
    }
}
