package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.RemovalRequests;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.testkit.Records;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RemovalTest extends WorkerFixture {
    private static final ServiceConfig IN_KUBERNETES =
            LISTED.withDiscovery(new Discovery.Kubernetes("shop", "cart", ""));

    @Test
    void servicesThatReportOnceAndVanishGoWithTheirMetrics() {
        Worker worker = informed(NO_FILES);
        int series = meters.getMeters().size();
        assertThat(worker.accept(IntStream.range(0, 200)
                        .mapToObj(i -> Report.of("job-" + i, ONE, Load.NONE))
                        .toList()))
                .isEmpty();
        soon().until(() -> db.tables().names().size() == 200);

        now.addAndGet(Abandonment.UNUSED.toNanos());
        worker.checkClients(services -> Map.of());

        soon().until(() -> db.tables().names().isEmpty() && meters.getMeters().size() == series);
        assertThat(meters.counter("evenkeel.services.abandoned").count()).isEqualTo(200);
    }

    @ParameterizedTest
    @EnumSource(names = {"BY_NAME", "WITH_ALL_SERVICES", "NOT_KNOWN"})
    void silenceAloneRemovesNothingWhileAClientMayBeCalling(Following following) {
        Worker worker = publishing();

        assertOutlasts(worker, Duration.ofDays(30), following);

        assertThat(weights()).containsExactly(10_000, 10_000);
    }

    @Test
    void aServiceWithAFileIsNeverAbandoned() {
        Worker worker = publishing();
        worker.onConfig(file(ServiceConfig.defaults("cart")));

        assertOutlasts(worker, Duration.ofDays(30), Following.NOBODY);
    }

    @Test
    void anyOwnerWaitsFarLongerWhenTheClientsHaveVanishedToo() {
        Worker first = publishing();
        first.checkClients(services -> Map.of("cart", Following.BY_NAME));
        soon().until(() -> table().notes().hadClients());
        first.close();
        Worker next = informed(NO_FILES);

        assertOutlasts(next, Abandonment.CUT_OFF.dividedBy(2), Following.NOBODY);

        assertRemovedAfter(next, Abandonment.CUT_OFF, Following.NOBODY);
    }

    @Test
    void aServiceThatEveryoneHasLeftIsSeenToBeEmptyForAsLongAsAClientNamesIt() {
        Worker worker = publishing();
        assertThat(worker.accept(Stream.of(ONE, TWO)
                        .map(address -> new Report("cart", address, "", "", "", Load.NONE, true, null))
                        .toList()))
                .isEmpty();
        soon().until(() -> weights().equals(List.of(0, 0)));

        assertOutlasts(worker, Duration.ofMinutes(8), Following.NOBODY);
        assertOutlasts(worker, Duration.ofDays(1), Following.BY_NAME);
        assertThat(meters.get("evenkeel.endpoints").gauge().value()).isZero();

        assertOutlasts(worker, Duration.ofHours(1), Following.WITH_ALL_SERVICES);
        assertRemovedAfter(worker, Abandonment.CUT_OFF, Following.WITH_ALL_SERVICES);
    }

    @Test
    void theNextOwnerRemovesAServiceWhoseFileWasPurgedMeanwhile() {
        listedBy(LISTED).close();
        informed(NO_FILES);
        pass(Duration.ofSeconds(10));
        assertThat(published()).hasSize(2);

        now.addAndGet(ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos());

        soon().until(() -> db.tables().names().isEmpty());
    }

    @Test
    void theNextOwnerEndsAListThatWasAboutToEnd() {
        Worker first = listedBy(LISTED);
        first.onConfig(new ConfigChanges(Map.of(), Set.of("cart"), Set.of()));
        soon().until(() -> !table().notes().hasFile());
        first.close();
        informed(NO_FILES);

        now.addAndGet(ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos());

        soon().until(() -> db.tables().names().isEmpty());
    }

    @Test
    void aFileThatAWipedStoreHasYetToGetBackChangesNothingForClients() {
        ClientSettings clients = Records.with(ClientSettings.DEFAULTS, "picker", ClientSettings.Picker.P2C);
        Worker first = informed(
                file(Records.with(Records.with(LISTED, "strategy", Map.of("static", 100.0)), "clients", clients)));
        endpoints.listener.listed(List.of(
                new DiscoveredEndpoint(ONE, "", "", Map.of(), 99), new DiscoveredEndpoint(TWO, "", "", Map.of(), 1)));
        soon().until(() -> published().size() == 2);
        first.close();
        Stored<RoutingTable> before = db.tables().get("cart").orElseThrow();
        storeHasHadFiles.set(false);

        Worker next = informed(NO_FILES);
        assertThat(next.accept(List.of(Report.of("cart", Address.parse("10.0.0.9:80"), Load.NONE))))
                .isEmpty();
        pass(Duration.ofDays(1));
        pass(Duration.ofDays(1));

        assertThat(db.tables().get("cart")).contains(before);
        assertThat(meters.counter("evenkeel.services.file.missing").count()).isEqualTo(1);
    }

    @Test
    void aMissingKubernetesServiceEmptiesOnlyAListThatCameFromIt() {
        listedBy(IN_KUBERNETES).close();
        Worker next = informed(file(LISTED.withDiscovery(new Discovery.Kubernetes("shop", "misspelt", ""))));
        endpoints.listener.missing();
        pass(Duration.ofSeconds(10));
        assertThat(next.explain("cart", ONE)).isPresent();

        next.onConfig(file(IN_KUBERNETES));
        endpoints.listener.missing();

        soon().until(() -> table().endpoints().isEmpty());
    }

    @Test
    void onlyTheOwnerActsOnARequestToRemoveAService() throws Exception {
        Worker stale = publishing();
        Ownership next = join();

        request(stale, RemovalRequests.FORCED);
        soon().until(() ->
                meters.counter("evenkeel.table.writes", "outcome", "fenced").count() > 0);
        assertThat(db.tables().names()).containsExactly("cart");

        stale.onOwnership(Optional.of(next));
        soon().until(() -> RemovalRequests.in(db).names().isEmpty());
        assertThat(db.tables().names()).isEmpty();
    }

    @Test
    void aRequestIsOnlyForTheTableThatTheOperatorSaw() {
        Worker worker = publishing();
        long revision = db.tables().get("cart").orElseThrow().revision();

        request(worker, revision - 1);
        assertOutlasts(worker, Duration.ofSeconds(10), Following.NOBODY);

        request(worker, db.tables().get("cart").orElseThrow().revision());
        soon().until(() -> db.tables().names().isEmpty());
    }

    @Test
    void aForcedRequestThatWasLeftBehindSparesALaterTableAndIsSwept() {
        Folder<Long> requests = RemovalRequests.in(db);
        Runnable sweeper = RemovalRequests.sweeper(requests);
        long at = requests.put("cart", RemovalRequests.FORCED, Condition.NONE);
        var left = new Changes<>("", at, Map.of("cart", new Stored<>(RemovalRequests.FORCED, at)), Set.of(), Map.of());
        Worker first = informed(NO_FILES);
        first.onRemovalRequests(left);
        assertThat(first.accept(reports(0.5))).isEmpty();
        soon().until(() -> published().size() == 2);
        first.close();

        Worker next = informed(NO_FILES);
        next.onRemovalRequests(left);
        assertOutlasts(next, Duration.ofSeconds(10), Following.BY_NAME);

        sweeper.run();
        assertThat(requests.names()).containsExactly("cart");
        sweeper.run();
        assertThat(requests.names()).isEmpty();
    }

    @Test
    void reportsAreHandedBackWhileTheTableIsBeingDeletedAndThenStartTheServiceAgain() throws InterruptedException {
        BlockingQueue<Runnable> pending = new LinkedBlockingQueue<>();
        AtomicBoolean slow = new AtomicBoolean();
        writes = write -> (slow.get() ? (Executor) pending::add : threads).execute(write);
        Worker worker = publishing();
        slow.set(true);
        request(worker, RemovalRequests.FORCED);
        Runnable deletion = pending.poll(2, TimeUnit.MINUTES);

        assertThat(worker.accept(reports(0.5))).containsExactly("cart");

        slow.set(false);
        deletion.run();
        assertThat(db.tables().names()).isEmpty();
        assertThat(worker.accept(reports(0.5))).isEmpty();
        soon().until(() -> published().size() == 2);
    }

    @Test
    void aNewServiceWaitsForRoomAndOneThatHasATableNeverDoes() {
        room.services = 0;
        Worker first = informed(file(LISTED));
        assertThat(first.status("cart")).isEmpty();

        room.services = 1;
        first.adoptWaiting();
        endpoints.list(ONE, TWO);
        soon().until(() -> published().size() == 2);
        first.close();
        assertThat(room.held).isEmpty();

        room.services = 0;
        assertThat(informed(file(LISTED)).status("cart")).isPresent();
    }

    private void request(Worker worker, long revision) {
        long at = RemovalRequests.in(db).put("cart", revision, Condition.NONE);
        worker.onRemovalRequests(new Changes<>("", at, Map.of("cart", new Stored<>(revision, at)), Set.of(), Map.of()));
    }

    private Worker listedBy(ServiceConfig config) {
        Worker worker = informed(file(config));
        endpoints.list(ONE, TWO);
        soon().until(() -> published().size() == 2);
        return worker;
    }

    /** A loop that is to be removed runs no further round. */
    private void assertOutlasts(Worker worker, Duration time, Following following) {
        pass(time);
        worker.checkClients(services -> Map.of("cart", following));
        pass(Duration.ofSeconds(10));
        assertThat(db.tables().names()).containsExactly("cart");
    }

    private void assertRemovedAfter(Worker worker, Duration time, Following following) {
        now.addAndGet(time.toNanos());
        worker.checkClients(services -> Map.of("cart", following));
        soon().until(() -> db.tables().names().isEmpty());
    }
}
