package io.evenkeel.core.worker;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.control.Round;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link ServiceLoop} notes for those who watch it. The loop pays once a round, so that a scrape or a dashboard
 * costs the same for a service of any size. It has a monitor of its own, and a reader never waits for a round.
 */
final class Logbook {
    private final LongSupplier clock;
    private final Trend trend = new Trend();
    private ServiceStatus summary = new ServiceStatus(null, null, 0, Map.of());
    private boolean frozen;
    private long skippedRounds;
    private int inRotation;
    private int silent;
    private Suspects suspects = Suspects.of(Map.of());
    private OptionalLong writingSince = OptionalLong.empty();
    private @Nullable String writeTrouble;

    Logbook(LongSupplier clock) {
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

    synchronized void written(TableWriter.Result result) {
        if (result instanceof TableWriter.Retry retry) {
            writeTrouble = retry.trouble();
        } else {
            writeTrouble = null;
            writingSince = OptionalLong.empty();
        }
    }

    synchronized Vitals vitals() {
        long now = clock.getAsLong();
        return new Vitals(
                summary.spread(),
                summary.holding(),
                frozen,
                skippedRounds,
                summary.oldestReport(),
                summary.crossZoneShare(),
                inRotation,
                silent,
                suspects,
                Duration.ofNanos(now - writingSince.orElse(now)),
                writeTrouble);
    }

    synchronized List<Trend.Point> trend() {
        return trend.points(clock.getAsLong());
    }

    private synchronized void count(List<Endpoint> endpoints) {
        inRotation = 0;
        silent = 0;
        for (Endpoint endpoint : endpoints) {
            inRotation += endpoint.weight() > 0 ? 1 : 0;
            silent += endpoint.state() == Endpoint.State.SILENT ? 1 : 0;
        }
    }

    private synchronized void note(Round round, ServiceStatus latest) {
        boolean skipped = round.outcome() == Round.Outcome.SKIPPED;
        summary = latest;
        suspects = Suspects.of(latest.suspects());
        frozen = skipped || !round.faults().isEmpty();
        skippedRounds += skipped ? 1 : 0;
        trend.add(latest.spread(), clock.getAsLong());
    }
}
