package io.evenkeel.core.worker;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.control.Round;
import io.evenkeel.proto.v1.HistoryPoint;
import io.evenkeel.proto.v1.ServiceHealth;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * What a {@link ServiceLoop} notes for those who watch it. The loop pays once a round, so that a scrape or a dashboard
 * costs the same for a service of any size. It has a monitor of its own, and a reader never waits for a round.
 */
final class HealthRecorder {
    private static final int NAMED_SUSPECTS = 3;

    private final LongSupplier clock;
    private final LoadHistory history = new LoadHistory();
    private final ServiceHealth.Builder health = ServiceHealth.newBuilder();
    private long skippedRounds;
    private OptionalLong writingSince = OptionalLong.empty();

    HealthRecorder(LongSupplier clock) {
        this.clock = clock;
    }

    void round(Round round, Supplier<ServiceStatus> summarize) {
        RoutingTable table = round.table();
        count(table == null ? List.of() : table.endpoints());
        if (round.outcome() != Round.Outcome.REFRESHED) {
            note(round, summarize.get());
        }
    }

    synchronized void writing() {
        writingSince = OptionalLong.of(writingSince.orElseGet(clock));
    }

    synchronized void written(TableWriter.WriteResult result) {
        health.clearWriteTrouble();
        if (result instanceof TableWriter.Retry retry) {
            Optional.ofNullable(retry.trouble()).ifPresent(health::setWriteTrouble);
        } else {
            writingSince = OptionalLong.empty();
        }
    }

    synchronized ServiceHealth health() {
        long now = clock.getAsLong();
        return health.setTableDelaySeconds(
                        Duration.ofNanos(now - writingSince.orElse(now)).toMillis() / 1e3)
                .build();
    }

    synchronized List<HistoryPoint> history() {
        return history.points(clock.getAsLong());
    }

    private synchronized void count(List<Endpoint> endpoints) {
        int inRotation = 0;
        int silent = 0;
        for (Endpoint endpoint : endpoints) {
            inRotation += endpoint.weight() > 0 ? 1 : 0;
            silent += endpoint.state() == Endpoint.State.SILENT ? 1 : 0;
        }
        health.setInRotation(inRotation).setSilent(silent);
    }

    private synchronized void note(Round round, ServiceStatus latest) {
        boolean skipped = round.outcome() == Round.Outcome.SKIPPED;
        skippedRounds += skipped ? 1 : 0;
        health.setSummary(StatusProtos.summary(latest).setSkippedRounds(skippedRounds))
                .setFrozen(skipped || !round.faults().isEmpty())
                .clearFirstSuspects();
        latest.suspects().entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .limit(NAMED_SUSPECTS)
                .forEach(suspect -> health.addFirstSuspects(
                        suspect.getKey() + ": " + suspect.getValue().words()));
        history.add(latest.spread(), clock.getAsLong());
    }
}
