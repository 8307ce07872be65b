package io.evenkeel.control.capacity;

import io.evenkeel.api.CapacitySettings;
import io.evenkeel.control.capacity.EndpointSample.Condition;
import io.evenkeel.control.checkpoint.LearnedCapacity;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is learned of one shard, or of a whole service that has none. */
final class ShardModel {
    /** An endpoint's recent means count from this many reports. */
    private static final int FEWEST_REPORTS = 3;

    /**
     * The instrument trails the fleet's rate. So where load is reported later than requests are, the fit errs towards a
     * greater cost.
     */
    private static final double INSTRUMENT_GAIN = 0.3;

    /** Below this part of its peak, and this part of the target, a fleet's load is mostly upkeep and noise. */
    private static final double LULL_DEMAND = 0.5;

    private static final double LULL_LOAD = 0.35;

    /** With less than this part of the requests that it had when busy, no load says what they cost. */
    private static final double IDLE = 0.2;

    /** In a lull, a load this far above its line is more than a change of upkeep. */
    private static final double LULL_MARGIN = 0.02;

    /** A new owner's means are noisy and its weights unsettled. For so many rounds, the imbalance that was stored stands. */
    private static final int ROUNDS_TO_RELEARN = 120;

    /** A new owner may hear the clients a few rounds before it hears the endpoints. */
    private static final int ROUNDS_TO_HEAR_ENDPOINTS = 12;

    /** In requests a second. */
    final PeakDemand requests = new PeakDemand();

    /** As the sum of the endpoints' loads, which needs no count of requests. */
    final PeakDemand work = new PeakDemand();

    final FleetUpkeep upkeep = new FleetUpkeep();

    private double smoothedRate = Double.NaN;

    /** As of the last round in which it was busy enough to tell. */
    private @Nullable LoadProfile busy;

    private @Nullable LoadProfile profile;
    private @Nullable MeasuredLimit limit;
    private boolean known;
    private int relearning;
    private long roundsByClients;

    /** The sums of a round. Endpoints with no figure of their own are taken to follow their weights. */
    record Totals(double rps, double load) {}

    /**
     * @param models of the same endpoints as {@code seen}
     * @param hold whether to learn nothing of the endpoints
     */
    Totals observe(
            List<EndpointSample> seen,
            List<EndpointModel> models,
            FleetSample fleet,
            RequestSource source,
            boolean hold,
            long now) {
        boolean counted = source != RequestSource.NONE;
        if (!hold && !fleet.failing()) {
            learn(seen, models, counted);
        }
        Totals totals = totals(seen, fleet.failing());
        requests.add(totals.rps, fleet.config().capacity().window(), now);
        roundsByClients = source == RequestSource.CLIENTS ? roundsByClients + 1 : 0;
        if (roundsByClients > ROUNDS_TO_HEAR_ENDPOINTS) {
            requests.doubtUntil(now);
        }
        work.add(totals.load, fleet.config().capacity().window(), now);
        if (!hold && !fleet.failing()) {
            follow(seen, models, fleet, counted);
        }
        return totals;
    }

    /** Null until it has had traffic. */
    @Nullable
    LoadProfile profile() {
        return profile;
    }

    @Nullable
    MeasuredLimit limit() {
        return limit;
    }

    void limit(MeasuredLimit found, EndpointModel endpoint) {
        limit = found;
        upkeep.offer(endpoint.upkeepThrough(found.rps(), found.load()));
    }

    /** Whether an answer has been given. From then on there always is one, if only a cautious one. */
    boolean isKnown() {
        return known;
    }

    void markKnown() {
        known = true;
    }

    LearnedCapacity.Shard snapshot(long now) {
        LearnedCapacity.Shard.Builder state = LearnedCapacity.Shard.newBuilder()
                .setRequests(requests.snapshot(now))
                .setWork(work.snapshot(now))
                .setKnown(known);
        Optional.ofNullable(busy).map(LoadProfile::snapshot).ifPresent(state::setProfile);
        Optional.ofNullable(limit).map(found -> found.snapshot(now)).ifPresent(state::setLimit);
        if (upkeep.estimate().isKnown()) {
            state.getUpkeepBuilder()
                    .setValue(upkeep.estimate().value())
                    .setVariance(upkeep.estimate().variance());
        }
        return state.build();
    }

    void restore(LearnedCapacity.Shard state, long takenAt) {
        requests.restore(state.getRequests(), takenAt);
        work.restore(state.getWork(), takenAt);
        known |= state.getKnown();
        if (state.hasProfile()) {
            busy = LoadProfile.of(state.getProfile());
            profile = busy;
            relearning = ROUNDS_TO_RELEARN;
        }
        if (state.hasUpkeep()) {
            upkeep.offer(
                    new Estimate(state.getUpkeep().getValue(), state.getUpkeep().getVariance()));
        }
        if (state.hasLimit()) {
            MeasuredLimit saved = MeasuredLimit.of(state.getLimit(), takenAt);
            limit = limit == null || saved.at() - limit.at() > 0 ? saved : limit;
        }
    }

    private static Totals totals(List<EndpointSample> seen, boolean failing) {
        Mean rps = new Mean();
        Mean load = new Mean();
        double all = 0;
        double counted = 0;
        double measured = 0;
        for (EndpointSample endpoint : seen) {
            if (endpoint.condition() != Condition.SILENT) {
                all += endpoint.weight();
                counted += Double.isNaN(endpoint.rps()) ? 0 : endpoint.weight();
                rps.add(endpoint.rps());
                if (endpoint.isUsable()) {
                    measured += endpoint.weight();
                    load.add(endpoint.load());
                }
            }
        }
        // Calls that fail are sent again, and make a peak that is no demand.
        return failing
                ? new Totals(Double.NaN, Double.NaN)
                : new Totals(rps.sum() * all / counted, load.sum() * all / measured);
    }

    private void learn(List<EndpointSample> seen, List<EndpointModel> models, boolean counted) {
        Mean rates = new Mean();
        boolean[] believed = new boolean[seen.size()];
        for (int i = 0; i < seen.size(); i++) {
            believed[i] = seen.get(i).isUsable()
                    && models.get(i).believes(seen.get(i), requests.level() / seen.size(), work.level() / seen.size());
            rates.add(believed[i] ? seen.get(i).rate() : Double.NaN);
        }
        if (rates.count() == 0) {
            return;
        }
        double before = Double.isNaN(smoothedRate) ? rates.value() : smoothedRate;
        Estimate fleetUpkeep = counted ? upkeep.estimate() : Estimate.NONE;
        for (int i = 0; i < seen.size(); i++) {
            EndpointSample endpoint = seen.get(i);
            if (believed[i] && endpoint.fresh() && !Double.isNaN(endpoint.rate())) {
                // An endpoint's own count is left out of its instrument, which must not share its noise.
                double others = rates.count() == 1 ? before : (rates.sum() - endpoint.rate()) / (rates.count() - 1);
                double instrument = counted ? before + INSTRUMENT_GAIN * (others - before) : Double.NaN;
                models.get(i).add(endpoint, rates.value(), instrument, fleetUpkeep);
            }
        }
        smoothedRate = counted ? before + INSTRUMENT_GAIN * (rates.value() - before) : Double.NaN;
    }

    private void follow(List<EndpointSample> seen, List<EndpointModel> models, FleetSample fleet, boolean counted) {
        List<EndpointModel> ready = new ArrayList<>(models.size());
        for (int i = 0; i < seen.size(); i++) {
            if (seen.get(i).isUsable() && models.get(i).reports() >= FEWEST_REPORTS) {
                ready.add(models.get(i));
            }
        }
        upkeep.learn(ready);
        CapacitySettings settings = fleet.config().capacity();
        LoadProfile fresh = LoadProfile.of(
                        ready,
                        counted ? upkeep.estimate() : Estimate.NONE,
                        settings.target(),
                        counted,
                        fleet.levelled())
                .orElse(null);
        if (fresh == null) {
            return;
        }
        if (relearning > 0 && busy != null) {
            relearning--;
            fresh = fleet.levelled() ? fresh.atLeastAsLevelAs(busy, counted ? upkeep.least() : 0) : fresh;
        }
        if (busy == null || (counted && Double.isNaN(busy.rate())) || !isLull(fresh, busy, seen.size(), settings)) {
            busy = fresh;
            profile = fresh;
        } else {
            profile = inLull(fresh, busy, fleet.levelled());
        }
    }

    private boolean isLull(LoadProfile fresh, LoadProfile last, int endpoints, CapacitySettings settings) {
        boolean counted = !Double.isNaN(fresh.rate());
        PeakDemand demand = counted ? requests : work;
        double level = Math.min(demand.level(), endpoints * (counted ? fresh.rate() : fresh.load()));
        return level < LULL_DEMAND * demand.peak()
                && (fresh.load() < LULL_LOAD * settings.target() || fresh.rate() < IDLE * last.rate());
    }

    /** What was seen when the fleet was busy stands, but for what a light load can prove. */
    private LoadProfile inLull(LoadProfile fresh, LoadProfile last, boolean levelled) {
        double base = Math.min(upkeep.estimate().isKnown() ? upkeep.most() : 0, LoadProfile.MOST_UPKEEP * last.load());
        double freshWork = fresh.load() - base;
        double lastWork = last.load() - base;
        if (!(freshWork > IDLE * lastWork) || fresh.rate() < IDLE * last.rate()) {
            return last;
        }
        // Upkeep makes a light load look less level than it is, and weights that are fixed cannot mend it.
        double busiest = base + lastWork * (fresh.busiest() - base) / freshWork;
        LoadProfile profile =
                last.withBusiest(levelled ? Math.min(busiest, last.busiest()) : Math.max(busiest, last.busiest()));
        double costlier = (freshWork - LULL_MARGIN) / fresh.rate() / (lastWork / last.rate());
        return costlier > 1 && upkeep.estimate().isKnown() ? profile.costlier(costlier) : profile;
    }
}
