package io.evenkeel.control;

import com.google.common.collect.ImmutableSet;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FigureOrigins;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.control.affinity.Affinity;
import io.evenkeel.control.capacity.CapacityEstimator;
import io.evenkeel.control.checkpoint.BalancerState;
import io.evenkeel.control.clients.ClientFeedback;
import io.evenkeel.control.clients.LongConnections;
import io.evenkeel.control.law.Fleet;
import io.evenkeel.control.law.Pid;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.Membership;
import io.evenkeel.control.membership.ReportCoverage;
import io.evenkeel.control.membership.ReportResult;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.pools.PoolLoad;
import io.evenkeel.control.pools.Pools;
import io.evenkeel.control.pools.SlowStart;
import io.evenkeel.control.publish.Candidate;
import io.evenkeel.control.publish.Publisher;
import io.evenkeel.control.signals.LongRequests;
import io.evenkeel.control.signals.Noise;
import io.evenkeel.control.signals.RoundSignals;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.signals.Signals;
import io.evenkeel.control.split.Split;
import io.evenkeel.control.statistics.Weights;
import io.evenkeel.control.strategy.Blend;
import io.evenkeel.control.strategy.Proposal;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.control.zones.ZoneAffinity;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.SplitStatus;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One service's control loop, as a state machine: settings, endpoints and reports go in, and routing tables come out.
 *
 * <pre>evidence → membership → pools → clients → signals → zones → law → slow start → affinity → split → publish</pre>
 *
 * <p>The caller owns the thread, the clock and the I/O. After each batch of inputs it asks {@link #untilDue}, calls
 * {@link #round} when that time has passed, and publishes the round's table if it is a new one. Every {@code now} is in
 * nanoseconds on one monotonic clock. Not thread-safe.
 */
public final class Balancer {
    private static final int CHECKPOINT_FORMAT = 2;

    /** Building a table takes time in proportion to its size, so a large service gathers changes for longer. */
    private static final long GATHER_NANOS_PER_ENDPOINT = 10_000;

    private static final String NO_LOAD = "every endpoint is idle, or reports none of the service's metrics";
    private static final String FEW_CONNECTIONS = "its clients keep too few connections to learn from";

    private final Membership membership;
    private final ClientFeedback feedback;
    private final Signals signals;
    private final Noise noise;
    private final ZoneAffinity zones;
    private final Split split;
    private final Affinity affinity;
    private final Blend blend;
    private final Publisher publisher;
    private final LongRequests longRequests = new LongRequests();
    private final FleetReviewer reviewer = new FleetReviewer();
    private final CapacityEstimator capacity = new CapacityEstimator();

    private ServiceConfig config;
    private Set<Map<String, String>> shards = Set.of();
    private Pools pools;

    /** By row, the fraction of its weight that slow start and its clients allow each member. */
    private double[] warmth;

    private long refreshedAt;
    private long roundAt;
    private boolean changed;
    private long skippedRounds;
    private @Nullable String heldBecause;

    /** Why the last round had nothing to act on, if it had not. */
    private @Nullable String idle = BalancerView.NO_REPORTS;

    /** {@code published} is the table that the last owner left, from which this one carries on. */
    public Balancer(ServiceConfig config, Strategies strategies, @Nullable RoutingTable published, long now) {
        this.config = config;
        membership = new Membership(config, published, now);
        List<Member> rotation = membership.rotation();
        pools = Pools.of(rotation, shards, config.clients());
        signals = new Signals();
        noise = new Noise();
        blend = new Blend(strategies);
        blend.configure(config);
        // Under affinity, a weight below its proposal is no sign that clients had it cut.
        feedback = config.clients().affinity().isPresent()
                ? new ClientFeedback()
                : new ClientFeedback(
                        rotation,
                        pools.levelled(),
                        config.strategy(),
                        SlowStart.warmth(pools.levelled(), blend.follow(rotation)));
        warmth = allowed(blend.follow(rotation));
        publisher = new Publisher(published, rotation);
        zones = new ZoneAffinity(config, pools, published, Map.of());
        split = new Split(published, membership.members());
        followSplit(now);
        affinity = new Affinity(published);
        followKeys();
        refreshedAt = now;
        roundAt = now;
        changed = published != null && !published.clients().equals(clients());
    }

    private Balancer(
            ServiceConfig config,
            Strategies strategies,
            @Nullable RoutingTable published,
            BalancerState state,
            long now) {
        this.config = config;
        membership = new Membership(config, state.getMembership(), now);
        List<Member> rotation = membership.rotation();
        shards = state.getShardsList().stream()
                .map(shard -> Map.copyOf(shard.getLabelsMap()))
                .collect(ImmutableSet.toImmutableSet());
        pools = Pools.of(rotation, shards, config.clients());
        signals = new Signals(state.getTrafficMap());
        noise = new Noise(state.getNoise());
        blend = new Blend(strategies, state.getBlend(), rotation, pools.levelled());
        feedback = new ClientFeedback(rotation, state.getCallLimitsList());
        warmth = allowed(blend.follow(rotation));
        publisher = new Publisher(published, rotation);
        zones = new ZoneAffinity(config, pools, published, state.getZonesMap());
        split = new Split(published, membership.members());
        followSplit(now);
        affinity = new Affinity(published);
        followKeys();
        refreshedAt = now;
        roundAt = now;
        skippedRounds = state.getSkippedRounds();
        idle = state.hasHolding() ? state.getHolding() : null;
        changed = blend.configure(config)
                || publisher.fingerprint() != state.getTableFingerprint()
                || (published != null && !published.clients().equals(clients()));
    }

    /**
     * Goes on from another process's {@link #checkpoint}, as if no time had passed since.
     *
     * @return empty if the bytes are of another format or of another service
     */
    public static Optional<Balancer> resume(
            ServiceConfig config,
            Strategies strategies,
            @Nullable RoutingTable published,
            ByteString checkpoint,
            long now) {
        try {
            BalancerState state = BalancerState.parseFrom(checkpoint);
            return state.getFormat() == CHECKPOINT_FORMAT && state.getService().equals(config.service())
                    ? Optional.of(new Balancer(config, strategies, published, state, now))
                    : Optional.empty();
        } catch (InvalidProtocolBufferException | RuntimeException unreadable) {
            return Optional.empty();
        }
    }

    /**
     * What it has learned and been told, but for its settings, a running probe and a user's strategy's own state. Changes
     * that are waiting are applied first, so that every stage has the same members.
     */
    public ByteString checkpoint(long now) {
        decide(membership.settle(now), null, now);
        BalancerState.Builder state = BalancerState.newBuilder()
                .setFormat(CHECKPOINT_FORMAT)
                .setService(config.service())
                .setMembership(membership.snapshot(now))
                .addAllCallLimits(feedback.snapshot(membership.rotation()))
                .putAllTraffic(signals.snapshot())
                .setNoise(noise.snapshot())
                .putAllZones(zones.snapshot())
                .setBlend(blend.snapshot())
                .setTableFingerprint(publisher.fingerprint())
                .setSkippedRounds(skippedRounds);
        shards.forEach(shard -> state.addShardsBuilder().putAllLabels(shard));
        return (idle == null ? state : state.setHolding(idle)).build().toByteString();
    }

    /** Keeps what has been learned. */
    public void configure(ServiceConfig next, long now) {
        if (!next.equals(config)) {
            config = next;
            membership.configure(next, now);
            blend.configure(next);
        }
    }

    /**
     * Sets the endpoints of a service whose endpoints are listed; one that registers by report ignores it. Until the
     * first call they are not known, and the table keeps those it has. Of a repeated address, the first counts.
     */
    public void list(Collection<DiscoveredEndpoint> endpoints, long now) {
        membership.list(endpoints, now);
    }

    /**
     * Says that the list is gone for good; call it after {@link #configure}. At the given time, the endpoints that have never
     * reported go with it, since they would never expire. The others stay, as if they had registered by reporting.
     */
    public void endList(long at) {
        membership.endList(at);
    }

    /** Whether the time given to {@link #endList} has yet to be acted on. */
    public boolean isListEnding() {
        return membership.isListEnding();
    }

    /** Sets all the addresses that an operator has taken out of rotation. */
    public void drain(Set<Address> addresses) {
        membership.drain(addresses);
    }

    /** Sets all the addresses that are unfit for traffic. If that leaves no endpoint, the last ones stay in rotation. */
    public void unhealthy(Set<Address> addresses) {
        membership.unhealthy(addresses);
    }

    /** Sets the shards that clients ask for, each as the labels that select it. */
    public void shards(Set<Map<String, String>> selectors) {
        changed |= !selectors.equals(shards);
        shards = ImmutableSet.copyOf(selectors);
    }

    /**
     * With a reason, rounds learn nothing, so that no controller winds up on weights which cannot be published. Endpoints,
     * drains, slow starts and settings still change the table.
     */
    public void hold(@Nullable String reason) {
        heldBecause = reason;
    }

    /** Takes what an endpoint says of itself: that it exists, whether it drains, and perhaps its load. */
    public ReportResult report(Report report, long now) {
        return membership.report(report, now);
    }

    /** Takes what some other source has seen of an endpoint's load. */
    public void measure(Measurement measurement, long now) {
        membership.measure(measurement, now);
    }

    /** How long until {@link #round} has work to do; zero if it has now. Any input can shorten it. */
    public Duration untilDue(long now) {
        long wait = membership.nextRound() - now;
        if (changed || membership.hasChanged()) {
            wait = Math.min(
                    wait,
                    refreshedAt
                            + GATHER_NANOS_PER_ENDPOINT * membership.rotation().size()
                            - now);
        }
        return Duration.ofNanos(Math.max(0, wait));
    }

    /** May be called at any time. Before a round is due it applies changes, and takes no control step. */
    public Round round(long now) {
        refreshedAt = now;
        ReportCoverage coverage = now - membership.nextRound() >= 0 ? membership.beginRound(now) : null;
        Round.Outcome outcome = decide(membership.settle(now), coverage, now);
        return new Round(publisher.table(), outcome, blend.faults());
    }

    /** Takes time and memory in proportion to the number of endpoints. */
    public ServiceStatus status(long now) {
        return view().status(now);
    }

    /** The status without its figures for each endpoint, which is far cheaper. */
    public ServiceStatus summary(long now) {
        return view().summary(now);
    }

    /** Call once after each round that was due, with its {@link #summary}. A balancer that nobody watches need not. */
    public FleetReview review(ServiceStatus summary, long now) {
        return view().review(reviewer, capacity, summary, now);
    }

    /** It learns from each {@link #review}. */
    public CapacityEstimator capacity() {
        return capacity;
    }

    /** How the sides of its split compare; empty if it has none. */
    public Optional<SplitStatus> split() {
        return split.status(config);
    }

    /** How full the service is here, as of the last round. It has no endpoints while that is not known. */
    public DatacenterLoad load(long now) {
        return PoolLoad.of(membership.rotation(), publisher::weight, config, roundAt)
                .describe(now - roundAt, reviewer.manyFail());
    }

    /** The settings that clients are to have now. */
    public ClientSettings clients() {
        return affinity.forClients(config).clients();
    }

    /** Under affinity, the endpoints that have a key which is too hot for them. */
    public Set<Address> hotKeys() {
        return affinity.hot();
    }

    /** The part of the table's weights that belongs to endpoints which have not fallen silent. */
    public double heard() {
        return PoolLoad.heard(membership.rotation(), publisher::weight, config, roundAt);
    }

    /** Where a figure now comes from, and how many endpoints in rotation have it. */
    public FigureOrigins origins(Figure figure) {
        return view().origins(figure);
    }

    /** As of the last round. */
    public List<Pool> pools() {
        return pools.levelled();
    }

    /** If not, no report is awaited and nothing can freeze. */
    public boolean usesLoad() {
        return view().usesLoad();
    }

    /** Empty unless the address is in the table. */
    public Optional<Explanation> explain(Address address, long now) {
        return view().explain(address, now);
    }

    /** Runs the stages after membership. {@code coverage} is null between rounds. */
    @CanIgnoreReturnValue
    private Round.Outcome decide(boolean membersChanged, @Nullable ReportCoverage coverage, long now) {
        List<Member> rotation = membership.rotation();
        changed |= membersChanged;
        if (changed) {
            pools = Pools.of(rotation, shards, config.clients());
            zones.follow(config, pools);
            followSplit(now);
            followKeys();
        }
        // Even while weights are held, or most endpoints are silent: that may be the canary's doing.
        if (coverage != null) {
            roundAt = now;
            split.step(config, publisher::weight, now);
        }
        // Clients are heard even while endpoints are silent, since a hung one is.
        boolean limited = coverage != null
                && heldBecause == null
                && feedback.step(
                        rotation,
                        pools.levelled(),
                        publisher.published(rotation),
                        member -> signals.latest(member).penalty());
        warmth = allowed(blend.follow(rotation));
        RoundSignals survey = coverage == null ? null : survey(rotation, coverage);
        if (membership.isKnown()) {
            publish(
                    rotation,
                    blend.weigh(
                            new Fleet(rotation, pools.levelled(), config.metrics(), warmth, survey, noise.deviation())),
                    limited || (survey != null && idle == null),
                    now);
        }
        changed = false;
        if (coverage == null) {
            return Round.Outcome.REFRESHED;
        }
        return coverage.tooManyAreSilent()
                ? Round.Outcome.SKIPPED
                : idle != null || survey == null ? Round.Outcome.HELD : Round.Outcome.STEPPED;
    }

    /** Null if the round has nothing to act on. */
    private @Nullable RoundSignals survey(List<Member> rotation, ReportCoverage coverage) {
        blend.advance();
        zones.advance();
        double[] inForce = publisher.advance(rotation);
        changed |= heldBecause == null && affinity.beginRound(config, pools.levelled(), inForce);
        if (coverage.tooManyAreSilent()) {
            skippedRounds++;
            idle = coverage.silent() + " of " + coverage.reporters() + " endpoints are silent, more than "
                    + ReportCoverage.MAX_SILENT_PERCENT + "%";
            return null;
        }
        if (heldBecause != null) {
            idle = heldBecause;
            return null;
        }
        if (!coverage.anyNews()) {
            idle = coverage.reporters() == 0 ? BalancerView.NO_REPORTS : idle;
            return null;
        }
        LongConnections connections = view().connections();
        RoundSignals measured = signals.measure(
                rotation, pools.levelled(), connections.inForce(inForce), longRequests.beginRound(config, rotation));
        if (measured.signals().stream().noneMatch(Signal::isMeasured)) {
            idle = connections.anyHasFew() ? FEW_CONNECTIONS : NO_LOAD;
            return null;
        }
        measured = feedback.complete(measured, rotation, pools.levelled(), config.metrics());
        measured = affinity.learn(config, pools.levelled(), measured);
        measured = longRequests.average(rotation, measured);
        RoundSignals survey =
                zones.learn(rotation, pools, measured, inForce, warmth, config.metrics(), noise.deviation());
        noise.learn(rotation, pools.levelled(), survey, affinity.asRequests(publisher.published(rotation)));
        idle = survey.quiet().contains(false) ? null : Pid.TOO_LITTLE_TRAFFIC;
        return survey;
    }

    private void publish(List<Member> rotation, Proposal proposal, boolean stepped, long now) {
        warmth = allowed(proposal.weights());
        double[] weights = new double[rotation.size()];
        Arrays.setAll(weights, row -> proposal.weights()[row] * warmth[row]);
        Weights.normalise(weights);
        changed |= affinity.weigh(config, pools.levelled(), weights, warmth, noise.deviation());
        double spillMove = zones.plan(weights);
        split.scale(weights, now);
        Candidate candidate = new Candidate(
                affinity.forClients(config),
                membership.members(),
                rotation,
                proposal,
                weights,
                split.planned(),
                zones::planned,
                spillMove);
        if (publisher.offer(candidate, noise.deviation(), stepped, changed)) {
            zones.published();
        }
    }

    private void followSplit(long now) {
        split.follow(config, membership.members(), pools.sides(), publisher::weight, now);
    }

    private void followKeys() {
        affinity.follow(config, membership.rotation(), pools.levelled(), publisher::weight);
    }

    private double[] allowed(double[] weights) {
        double[] allowed = SlowStart.warmth(pools.levelled(), weights);
        feedback.limit(membership.rotation(), Strategies.measuredPart(config.strategy()), allowed);
        return allowed;
    }

    private BalancerView view() {
        return new BalancerView(
                config, membership, pools, feedback, signals, zones, blend, publisher, idle, skippedRounds);
    }
}
