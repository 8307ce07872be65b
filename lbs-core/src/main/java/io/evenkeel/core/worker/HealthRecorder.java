package io.evenkeel.core.worker;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.Suspicion;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.control.Round;
import io.evenkeel.core.trouble.EventLog;
import io.evenkeel.core.trouble.PoolTroubles;
import io.evenkeel.core.trouble.ServiceTroubles;
import io.evenkeel.core.trouble.StoredLog;
import io.evenkeel.core.trouble.TroubleTracker;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.ServiceHealthOrBuilder;
import io.evenkeel.proto.v1.ServiceSummary;
import io.evenkeel.proto.v1.pools.OverflowStatus;
import io.evenkeel.proto.v1.pools.SplitStatus;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a {@link ServiceLoop} notes for those who watch it. The loop pays once a round, so that a scrape or a dashboard
 * costs the same for a service of any size. It has a monitor of its own, and a reader never waits for a round. It outlasts a
 * loop that is stopped only for a while, as by a lapsed lease.
 */
final class HealthRecorder {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    /** A service is imbalanced once its max/avg has passed the first, and has not fallen below the second for so long. */
    private static final double UNEVEN = 1.25;

    private static final double EVEN = 1.2;
    private static final Duration UNEVEN_FOR = Duration.ofMinutes(2);

    private final String service;
    private final LongSupplier clock;
    private final InstantSource wallClock;
    private final StoredLog log;
    private final TroubleTracker troubles;
    private final LoadHistory history = new LoadHistory();
    private final ServiceHealth.Builder health = ServiceHealth.newBuilder();
    private FleetReview review = FleetReview.NONE;
    private List<Trouble> ofInputs = List.of();
    private @Nullable Set<Address> drained;
    private boolean squeezed;
    private long skippedRounds;
    private double keysMoved;
    private long roundAt;
    private long stoppedAt;
    private OptionalLong writingSince = OptionalLong.empty();
    private OptionalLong unevenSince = OptionalLong.empty();

    /** What its loop last knew of each endpoint, while there is no loop. */
    private @Nullable ServiceDetail last;

    HealthRecorder(String service, LongSupplier clock, InstantSource wallClock, StoredLog log, MeterRegistry meters) {
        this.service = service;
        this.clock = clock;
        this.wallClock = wallClock;
        this.log = log;
        troubles = new TroubleTracker(wallClock, log::record, LOG, meters);
    }

    /** A loop begins, from this table. */
    synchronized void start(String owner, @Nullable RoutingTable table) {
        last = null;
        drained = table == null ? null : table.drained();
        Event event = event("owner", "owner " + owner, owner + " became its owner.")
                .setBegan(true)
                .build();
        if (table == null) {
            log.recordLazily(event);
        } else {
            log.record(event);
        }
    }

    /** Its loop has stopped. Until another starts, it shows what that one last knew. */
    synchronized void stop(@Nullable ServiceDetail figures) {
        last = figures;
        stoppedAt = clock.getAsLong();
        writingSince = OptionalLong.empty();
        history.interrupt(clock.getAsLong());
        troubles.withdrawMeters();
    }

    /** Takes a round that was due. {@link #table} comes next. */
    synchronized void round(
            Round round,
            ServiceStatus status,
            FleetReview latest,
            Optional<SplitStatus> split,
            Optional<OverflowStatus> overflow) {
        boolean skipped = round.outcome() == Round.Outcome.SKIPPED && status.holding() != null;
        skippedRounds += skipped ? 1 : 0;
        // A loop that starts again, as after an outage of the store, has a new reviewer.
        review = latest.following(review);
        roundAt = clock.getAsLong();
        ServiceSummary.Builder figures =
                StatusProtos.summary(status, review, this::wallTime).setSkippedRounds(skippedRounds);
        split.ifPresent(figures::setSplit);
        overflow.ifPresent(figures::setOverflow);
        ServiceSummary summary = figures.build();
        health.setSummary(summary)
                .setFrozen(skipped || !round.faults().isEmpty())
                .clearFirstSuspects();
        status.suspects().entrySet().stream()
                .collect(Comparators.least(Trouble.MAX_NAMED, Map.Entry.<Address, Suspicion>comparingByKey()))
                .forEach(suspect -> health.addFirstSuspects(
                        suspect.getKey() + ": " + suspect.getValue().words()));
        history.add(summary, roundAt);

        // Sides are as busy as their shares make them.
        double maxOverAvg = split.map(PoolTroubles::maxOverAvg).orElse(summary.getMaxOverAvg());
        boolean uneven = !review.idle() && !squeezed && maxOverAvg > (unevenSince.isPresent() ? EVEN : UNEVEN);
        unevenSince = uneven ? OptionalLong.of(unevenSince.orElse(roundAt)) : OptionalLong.empty();
    }

    /** Takes the table after any round, and what is wrong with it or with its inputs. */
    synchronized void table(@Nullable RoutingTable table, List<Trouble> found) {
        int inRotation = 0;
        int silent = 0;
        for (Endpoint endpoint : table == null ? List.<Endpoint>of() : table.endpoints()) {
            inRotation += endpoint.weight() > 0 ? 1 : 0;
            silent += endpoint.state() == Endpoint.State.SILENT ? 1 : 0;
        }
        health.setInRotation(inRotation).setSilent(silent);
        if (table != null) {
            Set<Address> before = Objects.requireNonNullElse(drained, table.drained());
            drained = table.drained();
            recordDrains("drained", Sets.difference(table.drained(), before));
            recordDrains("undrained", Sets.difference(before, table.drained()));
        }
        ofInputs = found;
        diagnose();
    }

    /** A squeeze test makes load uneven on purpose. */
    synchronized void setSqueezed(boolean next) {
        squeezed = next;
    }

    synchronized void keysMoved(double fraction) {
        keysMoved += fraction;
    }

    synchronized double keysMoved() {
        return keysMoved;
    }

    synchronized void writing() {
        writingSince = OptionalLong.of(writingSince.orElseGet(clock));
    }

    synchronized void written(TableWriter.WriteResult result) {
        boolean wasDelayed = isDelayed();
        health.clearWriteTrouble();
        if (result instanceof TableWriter.Retry retry) {
            Optional.ofNullable(retry.trouble()).ifPresent(health::setWriteTrouble);
        } else {
            writingSince = OptionalLong.empty();
        }
        if (wasDelayed) {
            history.interrupt(roundAt + 1);
            diagnose();
        }
    }

    /** For a gauge, which needs no more. */
    synchronized double read(ToDoubleFunction<ServiceHealthOrBuilder> figure) {
        return figure.applyAsDouble(health.setTableDelaySeconds(delay()));
    }

    synchronized ServiceHealth health() {
        ServiceHealth.Builder now = health.setTableDelaySeconds(delay()).build().toBuilder();
        if (now.hasSummary() && (last != null || isDelayed())) {
            now.getSummaryBuilder().setFiguresAsOf(wallTime(roundAt));
        }
        return now.addAllTroubles(troubles.standing()).build();
    }

    /** Adds what is kept here to what a loop knows. With no loop, that is what the last one knew. */
    synchronized ServiceDetail detail(@Nullable ServiceDetail ofLoop) {
        ServiceDetail.Builder detail = (ofLoop == null ? aged() : ofLoop.toBuilder())
                .setHealth(health())
                .addAllHistory(history.points(clock.getAsLong()))
                .addAllEvents(log.events());
        review.failures().endpoints().forEach((address, rate) -> detail.putErrorRates(address.toString(), rate));
        review.stalling().keySet().forEach(address -> detail.addStalling(address.toString()));
        review.hot().forEach((address, since) -> detail.putHotSince(address.toString(), wallTime(since)));
        return detail.build();
    }

    synchronized FleetReview review() {
        return review;
    }

    StoredLog log() {
        return log;
    }

    TroubleTracker troubles() {
        return troubles;
    }

    private ServiceDetail.Builder aged() {
        ServiceDetail known = Objects.requireNonNullElse(last, ServiceDetail.getDefaultInstance());
        double seconds = Duration.ofNanos(clock.getAsLong() - stoppedAt).toMillis() / 1e3;
        ServiceDetail.Builder aged = known.toBuilder();
        known.getLoads()
                .getEndpointsMap()
                .forEach((address, load) -> aged.getLoadsBuilder()
                        .putEndpoints(
                                address,
                                load.toBuilder()
                                        .setReportAgeSeconds(load.getReportAgeSeconds() + seconds)
                                        .build()));
        return aged;
    }

    private void diagnose() {
        boolean outage = review.failures().extent() == FleetReview.Extent.NEARLY_ALL;
        List<Trouble> found = new ArrayList<>(ServiceTroubles.ofCalls(service, review));
        found.addAll(ofInputs);
        found.addAll(PoolTroubles.of(service, health.getSummary()));
        found.addAll(ServiceTroubles.ofHealth(service, health.setTableDelaySeconds(delay()), outage));
        if (!outage && roundAt - unevenSince.orElse(roundAt) >= UNEVEN_FOR.toNanos()) {
            found.add(ServiceTroubles.imbalanced(service, health.getSummary()));
        }
        troubles.update(Lists.transform(found, trouble -> trouble.in(service)));
    }

    private void recordDrains(String verb, Set<Address> addresses) {
        if (!addresses.isEmpty()) {
            log.record(event("drain", verb, Trouble.sentence(verb + " " + EventLog.list(addresses)))
                    .build());
        }
    }

    private Event.Builder event(String kind, String label, String text) {
        return EventLog.event(wallClock.millis(), kind, label, text).setService(service);
    }

    private boolean isDelayed() {
        return delay() > ServiceTroubles.STALE_AFTER_SECONDS;
    }

    private double delay() {
        long now = clock.getAsLong();
        return Duration.ofNanos(now - writingSince.orElse(now)).toMillis() / 1e3;
    }

    private long wallTime(long monotonic) {
        return wallClock.millis()
                - Duration.ofNanos(clock.getAsLong() - monotonic).toMillis();
    }
}
