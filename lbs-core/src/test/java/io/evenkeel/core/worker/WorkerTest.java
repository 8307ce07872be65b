package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.xds.data.orca.v3.OrcaLoadReport;
import com.github.xds.service.orca.v3.OpenRcaServiceGrpc;
import com.github.xds.service.orca.v3.OrcaLoadReportRequest;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Load;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.sources.OptIns;
import io.evenkeel.sources.orca.OrcaSource;
import io.evenkeel.testkit.Records;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerTest extends WorkerFixture {
    private static final double ORCA_CPU = 0.75;

    @Test
    void itTakesNoReportBeforeItHasHeardFromEveryWatch() {
        List<Consumer<Worker>> news = news(NO_FILES);
        for (int missing = 0; missing < news.size(); missing++) {
            Worker worker = worker();
            for (Consumer<Worker> item : news) {
                if (!item.equals(news.get(missing))) {
                    item.accept(worker);
                }
            }
            assertThat(worker.accept(reports(0.5))).containsExactly("cart");

            news.get(missing).accept(worker);
            assertThat(worker.accept(reports(0.5))).isEmpty();
            worker.close();
        }
    }

    @Test
    void aServiceWhoseSettingsCannotBeReadIsNotRunOnTheDefaults() {
        Worker worker = informed(new ConfigChanges(Map.of(), Set.of(), Set.of("cart")));
        assertThat(worker.accept(reports(0.5))).containsExactly("cart");

        worker.onConfig(new ConfigChanges(Map.of("cart", ServiceConfig.defaults("cart")), Set.of(), Set.of()));
        assertThat(worker.accept(reports(0.5))).isEmpty();
    }

    @Test
    void anOwnerThatWasReplacedUnawaresCannotWrite() throws Exception {
        Worker stale = informed(NO_FILES);
        Ownership next = join();

        assertThat(stale.accept(reports(0.5))).isEmpty();
        soon().until(() ->
                meters.counter("evenkeel.table.writes", "outcome", "fenced").count() > 0);
        assertThat(db.tables().names()).isEmpty();

        stale.onOwnership(Optional.of(next));
        soon().until(() -> db.tables().names().contains("cart"));
    }

    @Test
    void aSuccessorKnowsEveryReportThatWasAccepted() throws Exception {
        Worker old = publishing();
        assertThat(old.accept(reports(0.9))).isEmpty();

        List<Takeover.Service> checkpoints = old.suspend();
        assertThat(old.accept(reports(0.1))).containsExactly("cart");
        Worker successor = worker();
        news(NO_FILES).stream().skip(1).forEach(item -> item.accept(successor));
        successor.resume(checkpoints);
        successor.onOwnership(Optional.of(join()));

        assertThat(cpu(successor)).isEqualTo(0.9);
    }

    @Test
    void aCheckpointIsDroppedOnceSomeoneElseHasWrittenTheTable() throws Exception {
        Worker worker = publishing();
        List<Takeover.Service> checkpoints = worker.suspend();
        RoutingTable other = new RoutingTable("cart", ClientSettings.DEFAULTS, List.of(Endpoint.active(TWO, 7_000)));
        db.tables().put("cart", other, Condition.NONE);
        worker.onTables(tables());

        worker.resume(checkpoints);

        assertThat(worker.explain("cart", ONE)).isEmpty();
        assertThat(worker.explain("cart", TWO)).isPresent();
    }

    @Test
    void whatWasLearnedOutlastsALapsedLease() throws Exception {
        Worker worker = publishing();

        worker.onOwnership(Optional.empty());
        assertThat(worker.status("cart")).isEmpty();
        worker.onOwnership(Optional.of(join()));

        assertThat(cpu(worker)).isEqualTo(0.5);
    }

    @Test
    void aDrainIsPublishedAndLifted() {
        Worker worker = publishing();

        worker.onDrains(new Changes<>("", 1, Map.of("cart", new Stored<>(Set.of(ONE), 1)), Set.of(), Map.of()));
        soon().until(() -> publishedWeight() == 0);
        worker.onDrains(new Changes<>("", 2, Map.of(), Set.of("cart"), Map.of()));
        soon().until(() -> publishedWeight() > 0);
    }

    @Test
    void reportsAndOrcaNeverBlankEachOthersFigures() throws Exception {
        Worker worker = askingForOrca();
        Load requests = new Load(null, null, null, 3.0, 100.0, 1.0);
        Load both = new Load(ORCA_CPU, null, null, 3.0, 100.0, 1.0);
        // The one is heard over ORCA first, and the other by report.
        endpoints.list(ONE);
        soon().until(() -> loads(worker).containsKey(ONE));
        whileOrcaWaits(() -> {
            endpoints.list(ONE, TWO);
            assertThat(worker.accept(List.of(Report.of("cart", ONE, requests), Report.of("cart", TWO, requests))))
                    .isEmpty();
            assertThat(loads(worker)).isEqualTo(Map.of(ONE, both, TWO, requests));
        });

        soon().untilAsserted(() -> assertThat(loads(worker)).isEqualTo(Map.of(ONE, both, TWO, both)));
        now.addAndGet(ServiceConfig.DEFAULT_INTERVAL.multipliedBy(2).toNanos());
        worker.onDrains(new Changes<>("", 1, Map.of(), Set.of("cart"), Map.of()));
        for (Address address : List.of(ONE, TWO)) {
            soon().untilAsserted(
                            () -> assertThat(worker.explain("cart", address).map(Explanation::measured))
                                    .contains(both));
        }
    }

    @Test
    void aGoodbyeThatAnEarlierOwnerHeardOutlastsOrcaUntilTheEndpointIsDelisted() throws Exception {
        Address byOperator = Address.parse("10.0.0.3:80");
        List<Endpoint> rows = List.of(draining(ONE), Endpoint.active(TWO, 10_000), draining(byOperator));
        stored.put(
                "cart",
                new RoutingTable("cart", ClientSettings.DEFAULTS, rows, Map.of(), Map.of(), Set.of(byOperator), false),
                Condition.NONE);
        Worker worker = askingForOrca();

        worker.onDrains(new Changes<>("", 1, Map.of("cart", new Stored<>(Set.of(), 1)), Set.of(), Map.of()));
        endpoints.list(ONE, TWO, byOperator);
        soon().until(() -> loads(worker).size() == 3);
        endpoints.list(ONE, byOperator);

        soon().untilAsserted(() ->
                assertThat(published()).extracting(Endpoint::weight).containsExactly(0, 10_000));
        endpoints.list(byOperator);
        endpoints.list(ONE, byOperator);
        soon().until(() -> publishedWeight() > 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aListEndsAlikeWithItsFileAndWithItsOptIn(boolean byFile) {
        Worker worker = informed(byFile ? new ConfigChanges(Map.of("cart", LISTED), Set.of(), Set.of()) : NO_FILES);
        worker.onOptIns(new OptIns(byFile ? Set.of() : Set.of("cart"), Map.of(), service -> true));
        endpoints.list(ONE, TWO);
        assertThat(worker.accept(List.of(Report.of("cart", TWO, Load.NONE)))).isEmpty();
        soon().until(() -> published().size() == 2);

        worker.onConfig(new ConfigChanges(Map.of(), Set.of("cart"), Set.of()));
        worker.onOptIns(new OptIns(Set.of(), Map.of(), service -> true));
        if (byFile) {
            now.addAndGet(ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos());
            assertThat(worker.accept(List.of(Report.of("cart", TWO, Load.NONE))))
                    .isEmpty();
        }

        soon().untilAsserted(() ->
                assertThat(published()).extracting(Endpoint::address).containsExactly(TWO));
    }

    @Test
    void endpointsOfADatacenterThatThisOwnerCannotAskAreDropped() {
        ClientSettings split = Records.with(
                ClientSettings.DEFAULTS, "datacenters", Map.of("east", Map.of("east", 50.0, "west", 50.0)));
        Map<String, List<Endpoint>> west = Map.of("west", List.of(Endpoint.active(TWO, 10_000)));
        stored.put(
                "cart",
                new RoutingTable("cart", split, List.of(Endpoint.active(ONE, 10_000)), Map.of(), west, Set.of(), false),
                Condition.NONE);

        informed(file(Records.with(ServiceConfig.defaults("cart"), "clients", split)));

        soon().until(() -> table().remote().get("west").isEmpty());
    }

    @Test
    void aDamagedTableIsWrittenAgain() {
        Worker worker = publishing();
        scribbleInFormat(1);

        worker.onTables(tables());

        soon().until(() -> db.tables().list().values().containsKey("cart"));
    }

    @Test
    void aDamagedTableThatNobodyRemembersIsDeletedOnceItsEndpointsHaveHadTimeToReport() {
        publishing().close();
        scribbleInFormat(1);
        Worker next = informed(NO_FILES);
        double rounds = meters.counter("evenkeel.rounds", "outcome", "held").count();
        now.addAndGet(ServiceConfig.DEFAULT_EXPIRE_AFTER.dividedBy(2).toNanos());

        soon().until(() -> meters.counter("evenkeel.rounds", "outcome", "held").count() > rounds);
        assertThat(next.status("cart")).isPresent();
        assertThat(db.tables().names()).containsExactly("cart");

        now.addAndGet(ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos());

        soon().until(() -> db.tables().names().isEmpty());
    }

    @Test
    void aTableOfALaterReleaseIsLeftAlone() {
        Worker worker = publishing();
        scribbleInFormat(2);

        worker.onTables(tables());

        soon().until(() -> failedWrites() > 0);
        assertThat(db.tables().list().unreadable().get("cart").newer()).isTrue();
    }

    @Test
    void aTableThatCannotBeEncodedCountsAsAFailedWrite() {
        stored = db.folder("tables", new Scribbles(1, table -> {
            throw new InvalidValueException("cart", "26 MiB", "at most 25 MiB");
        }));

        assertThat(informed(NO_FILES).accept(reports(0.5))).isEmpty();

        soon().until(() -> failedWrites() > 0);
    }

    /** Its service is listed, and every endpoint answers with one ORCA report. */
    private Worker askingForOrca() throws IOException {
        String name = InProcessServerBuilder.generateName();
        Server server = InProcessServerBuilder.forName(name)
                .addService(new OpenRcaServiceGrpc.OpenRcaServiceImplBase() {
                    @Override
                    public void streamCoreMetrics(OrcaLoadReportRequest request, StreamObserver<OrcaLoadReport> out) {
                        out.onNext(OrcaLoadReport.newBuilder()
                                .setCpuUtilization(ORCA_CPU)
                                .build());
                    }
                })
                .build()
                .start();
        cleanUps.add(server::shutdownNow);
        loadSources = List.of(new OrcaSource(
                (endpoint, serverName) -> InProcessChannelBuilder.forName(name).build(),
                10,
                orcaThread,
                now::get,
                meters));
        ServiceConfig file = Records.with(LISTED, "orca", Optional.of(OrcaSettings.DEFAULTS));
        return informed(new ConfigChanges(Map.of("cart", file), Set.of(), Set.of()));
    }

    private void whileOrcaWaits(Runnable meanwhile) {
        CountDownLatch done = new CountDownLatch(1);
        orcaThread.execute(() -> Uninterruptibles.awaitUninterruptibly(done));
        try {
            meanwhile.run();
        } finally {
            done.countDown();
        }
    }

    private static Endpoint draining(Address address) {
        return new Endpoint(address, "", "", Map.of(), 0, Endpoint.State.DRAINING, Map.of(), 1);
    }

    private void scribbleInFormat(int format) {
        RoutingTable table = db.tables().get("cart").orElseThrow().value();
        db.folder("tables", new Scribbles(format, any -> new byte[] {-1})).put("cart", table, Condition.NONE);
    }

    private record Scribbles(int format, Function<RoutingTable, byte[]> bytes) implements Codec<RoutingTable> {
        @Override
        public byte[] encode(RoutingTable table) {
            return bytes.apply(table);
        }

        @Override
        public RoutingTable decode(int format, byte[] bytes) {
            return new RoutingTable("cart", ClientSettings.DEFAULTS, List.of());
        }
    }

    private double failedWrites() {
        return meters.counter("evenkeel.table.writes", "outcome", "failed").count();
    }
}
