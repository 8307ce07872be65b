package io.evenkeel.control.capacity;

import com.google.common.collect.Comparators;
import io.evenkeel.api.Address;
import io.evenkeel.api.CapacitySettings;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.control.capacity.EndpointSample.Condition;
import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Learns what one service's fleet can hold.
 *
 * <p>Each round's {@link EndpointSample}s teach each {@link EndpointModel} its upkeep and cost. Together they give a
 * {@link LoadProfile}, which is extended to the {@link TargetLoad}. {@link Sizing} then counts the endpoints for the peak.
 *
 * <p>What is in doubt is resolved towards more endpoints, and a figure that is too doubtful is left out, with the reason. Every
 * {@code now} is in nanoseconds on one monotonic clock. Not thread-safe.
 */
public final class CapacityEstimator {
    /** Twofold, less what smoothing takes off. Load varies less than requests do, by its upkeep. */
    private static final double REQUESTS_VARIED = 1.8;

    private static final double LOAD_VARIED = 1.5;

    /** Once demand has varied so much, the fits get this many rounds. Then a cautious answer is better than none. */
    private static final int ROUNDS_TO_FIT = 12;

    private final PeakDemand requests = new PeakDemand();
    private final PeakDemand work = new PeakDemand();
    private final Map<String, ShardModel> shards = new HashMap<>();
    private Map<String, Census> censuses = Map.of();
    private PerMember<EndpointModel> models = new PerMember<>();
    private RequestSource source = RequestSource.NONE;
    private CapacitySettings settings = CapacitySettings.DEFAULTS;
    private boolean hold;
    private int roundsSinceVaried;

    /** Call once after each round that was due. */
    public void observe(FleetSample fleet, long now) {
        settings = fleet.config().capacity();
        RequestSource next = RequestSource.of(fleet.rotation());
        // Rates from different sources are not in the same unit.
        models = next == source ? models : new PerMember<>();
        source = next;
        List<EndpointModel> byRow = models.of(fleet.rotation(), member -> new EndpointModel());
        EndpointSample[] seen = EndpointSample.of(fleet, source);

        Map<ShardModel, ShardModel.Totals> added = new HashMap<>();
        boolean divided =
                !shards.isEmpty() && fleet.shards().stream().anyMatch(pool -> !shards.containsKey(pool.name()));
        if (divided) {
            // The endpoints that are in no shard have just lost some of their number, with their traffic.
            shards.remove("");
        }
        censuses = new TreeMap<>();
        double rps = fleet.shards().isEmpty() ? Double.NaN : 0;
        double load = rps;
        for (Pool pool : fleet.shards()) {
            boolean isNew = !shards.containsKey(pool.name());
            ShardModel shard = shards.computeIfAbsent(pool.name(), name -> new ShardModel());
            Census census = census(pool, shard.limit(), seen, byRow, fleet.failing(), now);
            censuses.put(pool.name(), census);
            ShardModel.Totals totals = shard.observe(census.seen(), census.models(), fleet, source, hold, now);
            rps += totals.rps();
            load += totals.load();
            if (isNew) {
                added.put(shard, totals);
            }
        }
        requests.add(rps, settings.window(), now);
        work.add(load, settings.window(), now);
        added.forEach((shard, totals) -> {
            shard.requests.inherit(requests, totals.rps() / requests.level());
            shard.work.inherit(work, totals.load() / work.level());
        });
        if (!censuses.isEmpty()) {
            shards.keySet().retainAll(censuses.keySet());
        }
        settle();
    }

    /** While it holds, nothing is learned of the endpoints, since their weights are out of balance on purpose. */
    public void hold(boolean on) {
        hold = on;
    }

    /**
     * Takes the limit that was found for an endpoint. Its shard is then planned for the target's part of that at most. It is
     * ignored for an address that was not in rotation in the last round.
     *
     * @param rps what it served at the limit; NaN if requests are not counted
     * @param load the greatest of its fractions there; NaN if it has none
     */
    public void limit(Address address, double rps, double load, long now) {
        censuses.forEach((name, census) -> {
            for (int i = 0; i < census.endpoints(); i++) {
                if (census.seen().get(i).member().address().equals(address) && (rps > 0 || load > 0)) {
                    shard(name)
                            .limit(
                                    new MeasuredLimit(address.toString(), rps, load, now),
                                    census.models().get(i));
                }
            }
        });
    }

    /**
     * Takes what an endpoint bore without harm, in place of a {@link #limit} that this disproves. It sets none where there is
     * none, and never just drops one, since load alone may promise far more.
     */
    public void raiseLimit(Address address, double rps, double load, long now) {
        censuses.forEach((name, census) -> {
            MeasuredLimit known = shard(name).limit();
            if (known != null
                    && rps > known.rps()
                    && census.seen().stream()
                            .anyMatch(each -> each.member().address().equals(address))) {
                limit(address, rps, load, now);
            }
        });
    }

    /** As of the last round. It takes about as long as {@link #observe}. */
    public CapacityStatus status(long now) {
        List<CapacityStatus> parts = new ArrayList<>();
        CapacityStatus.Builder status =
                CapacityStatus.newBuilder().setEndpoints(0).setReason("it has no endpoints");
        for (String name : censuses.keySet()) {
            status = plan(name).status(now);
            parts.add(status.clone().setShard(name).build());
        }
        if (parts.size() > 1) {
            status = new ShardSum(parts).status();
            if (parts.stream().allMatch(CapacityStatus::hasDemandRps)) {
                CapacityPlan.ifKnown(requests.level(), status::setDemandRps);
                CapacityPlan.ifKnown(requests.peak(), status::setPeakRps);
            }
        }
        if (source != RequestSource.NONE) {
            status.setRequestsFrom(StatusProtos.word(source));
        }
        Duration watched = Comparators.max(requests.watched(now), work.watched(now));
        return status.setTarget(settings.target())
                .setSurvive(status.hasSurvive() ? status.getSurvive() : StatusProtos.word(settings.survive()))
                .setPeakWindowSeconds(
                        Comparators.min(settings.window(), watched).toSeconds())
                .build();
    }

    /**
     * The max/avg that equal weights would have given in the last round. If weights are equal, or clients ignore them, that is
     * exactly the present figure. Null while too many endpoints must be left out.
     */
    public @Nullable Double roundRobinMaxOverAvg() {
        Mean loads = new Mean();
        int all = 0;
        for (Map.Entry<String, Census> entry : censuses.entrySet()) {
            Census census = entry.getValue();
            Estimate fleetUpkeep = source == RequestSource.NONE
                    ? Estimate.NONE
                    : shard(entry.getKey()).upkeep.estimate();
            for (int i = 0; i < census.endpoints(); i++) {
                EndpointSample endpoint = census.seen().get(i);
                all += endpoint.condition() == Condition.SILENT || Double.isNaN(endpoint.load()) ? 0 : 1;
                if (endpoint.isAvailable() && endpoint.share() >= LoadProfile.LEAST_SHARE) {
                    double upkeep =
                            Math.min(endpoint.load(), census.models().get(i).upkeep(fleetUpkeep));
                    loads.add(Math.max(0, upkeep + (endpoint.load() - upkeep) / endpoint.share()));
                }
            }
        }
        return loads.count() < Math.max(2, (1 - Census.MOST_LEFT_OUT) * all) || loads.max() == 0
                ? null
                : loads.max() / loads.value();
    }

    /** All that takes more than a few rounds to learn. */
    public LearnedCapacity snapshot(long now) {
        LearnedCapacity.Builder state =
                LearnedCapacity.newBuilder().setRequests(requests.snapshot(now)).setWork(work.snapshot(now));
        shards.forEach((name, shard) -> state.putShards(name, shard.snapshot(now)));
        return state.build();
    }

    /** Adds what a {@link #snapshot} knows to what has been learned here. {@code takenAt} is on this clock. */
    public void restore(LearnedCapacity state, long takenAt) {
        requests.restore(state.getRequests(), takenAt);
        work.restore(state.getWork(), takenAt);
        state.getShardsMap()
                .forEach((name, saved) ->
                        shards.computeIfAbsent(name, any -> new ShardModel()).restore(saved, takenAt));
    }

    private static Census census(
            Pool pool,
            @Nullable MeasuredLimit limit,
            EndpointSample[] all,
            List<EndpointModel> byRow,
            boolean failing,
            long now) {
        List<EndpointSample> seen = new ArrayList<>(pool.size());
        List<EndpointModel> models = new ArrayList<>(pool.size());
        for (int row : pool.rows()) {
            seen.add(limit != null && limit.isFullScale(now) ? all[row].withLoadFrom(limit.rps()) : all[row]);
            models.add(byRow.get(row));
        }
        return new Census(seen, models, failing);
    }

    private void settle() {
        boolean varied =
                source == RequestSource.NONE ? work.hasVaried(LOAD_VARIED) : requests.hasVaried(REQUESTS_VARIED);
        roundsSinceVaried = varied ? Math.min(roundsSinceVaried + 1, ROUNDS_TO_FIT) : 0;
        for (String name : censuses.keySet()) {
            ShardModel shard = shard(name);
            if (!shard.isKnown()
                    && (roundsSinceVaried == ROUNDS_TO_FIT || plan(name).isCertain())) {
                shard.markKnown();
            }
        }
    }

    private CapacityPlan plan(String name) {
        return new CapacityPlan(shard(name), Objects.requireNonNull(censuses.get(name)), settings, source);
    }

    private ShardModel shard(String name) {
        return Objects.requireNonNull(shards.get(name));
    }
}
