package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.core.trouble.EventLog;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.FigureStatus;
import io.evenkeel.proto.v1.HistoryPoint;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceSummary;
import io.evenkeel.proto.v1.TroubleStatus;
import io.evenkeel.sources.LoadSource;
import io.micrometer.core.instrument.Counter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What an owner says of a service's troubles, figures and events. */
class ServiceTroublesTest extends WorkerFixture {
    @Test
    void itSaysWhereEachFigureComesFromAndWhatWouldAddTheOthers() {
        Worker worker = publishing();

        assertThat(detail(worker).getFiguresList())
                .extracting(
                        FigureStatus::getFigure,
                        FigureStatus::getOriginsList,
                        FigureStatus::getEndpoints,
                        figure -> figure.getNextStep().contains("evenkeel bootstrap"))
                .containsExactly(
                        tuple("cpu", List.of("report"), 2, false),
                        tuple("inflight", List.of(), 0, true),
                        tuple("rps", List.of(), 0, true),
                        tuple("eps", List.of(), 0, true));
    }

    @Test
    void aSourcesRemedyIsANoticeUntilItIsClearThatNoFigureComes() {
        loadSources = List.of((service, listener) -> new LoadSource.LoadSubscription() {
            @Override
            public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {}

            @Override
            public Optional<SourceStatus> status() {
                return Optional.of(new SourceStatus("meter", "it is refused", "grant it access"));
            }

            @Override
            public void close() {}
        });
        Worker worker = informed(file(LISTED));
        endpoints.list(ONE, TWO);

        soon().untilAsserted(() -> assertThat(troubles(worker))
                .extracting(TroubleStatus::getKind, TroubleStatus::getNextStep)
                .containsExactly(tuple("source_degraded", "Grant it access.")));
        assertThat(detail(worker).getFigures(0).getNextStep()).isEqualTo("Grant it access.");
        IntStream.range(0, 3).forEach(round -> pass(Duration.ofSeconds(20)));
        soon().untilAsserted(() ->
                assertThat(troubles(worker)).extracting(TroubleStatus::getKind).containsExactly("no_figures"));
    }

    @Test
    void theLastFiguresOutlastALapsedLeaseMarkedAsOldAndTheHistoryGoesOn() throws Exception {
        Worker worker = publishing();
        now.addAndGet(Duration.ofSeconds(10).toNanos());
        soon().until(() -> detail(worker).getHistoryCount() > 0);

        worker.onOwnership(Optional.empty());

        assertThat(detail(worker).getLoads().getEndpointsMap()).hasSize(2);
        assertThat(worker.health().get("cart").getSummary())
                .matches(ServiceSummary::hasFiguresAsOf)
                .matches(ServiceSummary::hasMaxOverAvg);
        assertThat(meters.find("evenkeel.max.over.avg").meters()).isEmpty();
        worker.onOwnership(Optional.of(join()));
        assertThat(detail(worker).getHealth().getSummary().hasFiguresAsOf()).isFalse();
        assertThat(detail(worker).getHistoryList())
                .extracting(HistoryPoint::getAverage)
                .startsWith(0.5f)
                .containsSequence(0.5f, 0f);
    }

    @Test
    void aHotEndpointKeepsItsStartOverALapsedLease() throws Exception {
        Worker worker = publishing();
        heatOne(worker);
        long since = detail(worker).getHotSinceOrThrow(ONE.toString());

        worker.onOwnership(Optional.empty());
        now.addAndGet(Duration.ofHours(1).toNanos());
        worker.onTables(tables());
        worker.onOwnership(Optional.of(join()));
        heatOne(worker);

        // The test's clock has run an hour ahead of the wall's, so the same moment now reads that much earlier.
        assertThat(detail(worker).getHotSinceOrThrow(ONE.toString()))
                .isLessThan(since - Duration.ofMinutes(30).toMillis());
    }

    @Test
    void theNextOwnerReadsTheLogWhichGoesWithItsService() {
        Worker first = publishing();
        drain(first, Set.of(ONE));
        logWriter.run();
        first.close();

        Worker next = informed(NO_FILES);
        logWriter.run();
        assertThat(detail(next).getEventsList())
                .extracting(Event::getText)
                .containsExactly("w became its owner.", "Drained 10.0.0.1:80.");

        next.sweepLogs();
        assertThat(logs()).containsExactly("cart");
        next.close();
        stored.delete("cart", Condition.NONE);
        informed(NO_FILES).sweepLogs();
        assertThat(logs()).isEmpty();
    }

    @Test
    void aLogThatKeepsGrowingIsWrittenOnceAMinuteAfterABurst() {
        Worker worker = publishing();
        Counter writes = meters.counter("evenkeel.event.log.writes", "outcome", "written");

        for (int i = 0; i < 40; i++) {
            worker.record(EventLog.event(i, "drain", "drained", "Drained.")
                    .setService("cart")
                    .build());
            logWriter.run();
        }

        assertThat(writes.count()).isBetween(20.0, 21.0);
        assertThat(detail(worker).getEventsCount()).isEqualTo(41);
        double burst = writes.count();
        now.addAndGet(Duration.ofMinutes(1).toNanos());
        logWriter.run();
        assertThat(writes.count()).isEqualTo(burst + 1);
    }

    private void heatOne(Worker worker) {
        int points = detail(worker).getHistoryCount();
        soon().until(() -> {
            worker.accept(List.of(reports(0.9).get(0), reports(0.3).get(1)));
            now.addAndGet(Duration.ofSeconds(1).toNanos());
            ServiceDetail detail = detail(worker);
            return detail.getHistoryCount() > points && detail.containsHotSince(ONE.toString());
        });
    }

    private void drain(Worker worker, Set<Address> addresses) {
        worker.onDrains(new Changes<>("", 1, Map.of("cart", new Stored<>(addresses, 1)), Set.of(), Map.of()));
        soon().until(() -> table().drained().equals(addresses));
    }

    private List<String> logs() {
        return db.folder("events", new Codec<byte[]>() {
                    @Override
                    public int format() {
                        return 1;
                    }

                    @Override
                    public byte[] encode(byte[] value) {
                        return value;
                    }

                    @Override
                    public byte[] decode(int format, byte[] bytes) {
                        return bytes;
                    }
                })
                .names();
    }

    private static List<TroubleStatus> troubles(Worker worker) {
        return detail(worker).getHealth().getTroublesList();
    }

    private static ServiceDetail detail(Worker worker) {
        return worker.detail("cart").orElseThrow();
    }
}
