package io.evenkeel.lab.faults;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.lab.faults.Invariants.Verdict;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes a datacenter through episodes, and holds it to the invariants after each. */
final class Trial {
    /** A lease, and the tick by which ZooKeeper may round it up. */
    private static final Duration PAST_A_LEASE = Store.LEASE.plusSeconds(2);

    private static final int EPISODES_BETWEEN_LEVELLINGS = 10;

    /** A return from level to equal weights would nearly double one of them. */
    private static final double JUMP = 0.4;

    private final Datacenter datacenter;
    private final PinnedServices pinned;
    private final Roamer pinnedRoamer;
    private final Ledger ledger;
    private final Fleet fleet;
    private final Roamer roamer;
    private final Saboteur saboteur;

    private Trial(Lab lab, StoreKind kind, List<String> workers) {
        datacenter = new Datacenter(lab, kind, workers);
        pinned = PinnedServices.create(datacenter);
        pinnedRoamer = Roamer.start(lab, datacenter, pinned.names());
        ledger = new Ledger(lab, datacenter);
        fleet = new Fleet(lab, datacenter);
        roamer = Roamer.start(lab, datacenter, fleet.names());
        saboteur = new Saboteur(datacenter, ledger);
    }

    /** Runs the brief schedule or, with {@code -Dfaults=N}, that many random faults. {@code -Dseed} varies either. */
    static void run(Lab lab, StoreKind kind) {
        Integer count = Integer.getInteger("faults");
        List<String> workers = Datacenter.workerNames(count == null ? 2 : 3);
        Schedule schedule = new Schedule(Long.getLong("seed", 1) + kind.name().hashCode(), workers);
        new Trial(lab, kind, workers).run(count == null ? schedule.brief() : schedule.random(count));
    }

    private void run(List<Episode> episodes) {
        for (List<Episode> stretch : Iterables.partition(episodes, EPISODES_BETWEEN_LEVELLINGS)) {
            for (Episode episode : stretch) {
                say(episode.toString());
                suffer(episode);
                awaitRecovery();
                assertSafe();
            }
            fleet.shiftCosts();
            say("level again, at max/avg %.3f".formatted(fleet.awaitLevel()));
        }
        fleet.configure(datacenter.server(Datacenter.AGGREGATOR), 20);
        handOver();
        assertSafe();
        // A wrong table that was put right between two readings of the ledger would still show as a new revision.
        assertThat(ledger.writes())
                .filteredOn(write -> pinned.names().contains(write.service()))
                .as("the tables of the pinned services")
                .hasSameSizeAs(pinned.names());

        // Counted before the totals, since traffic goes on.
        int tables = writers().judged();
        int assignments = order().judged();
        int writes = ledger.writes().size();
        int sightings = roamer.sightings().size();
        assertThat(tables).as("tables judged").isGreaterThan(writes / 2);
        assertThat(assignments).as("assignments judged").isGreaterThan(sightings / 2);
        say("%d faults in %d episodes: %,d calls, %,d of %,d tables and %,d of %,d assignments judged, no violation"
                .formatted(
                        episodes.stream()
                                .mapToInt(episode -> episode.faults().size())
                                .sum(),
                        episodes.size(),
                        fleet.calls().served(),
                        tables,
                        writes,
                        assignments,
                        sightings));
        wipe();
    }

    /** The fleet is level, so a new owner that carries on from the stored weights has little to change. */
    private void handOver() {
        String leaver = datacenter.workers().get(0);
        String service = datacenter.serviceOf(leaver);
        var unusedMend = saboteur.inflict(new Fault(Fault.Kind.TERMINATE, leaver));
        Lab.await("a new owner to write")
                .until(() -> !ledger.latest(service).orElseThrow().worker().equals(leaver));

        List<Write> writes = ledger.writes().stream()
                .filter(write -> write.service().equals(service))
                .toList();
        int last = writes.stream().map(Write::worker).toList().lastIndexOf(leaver);
        assertThat(writes.get(last + 1).distanceFrom(writes.get(last)))
                .as("the first step of the new owner")
                .isLessThan(JUMP);
    }

    /** Last, since revisions start again. What the workers and the aggregator remember fills the new store. */
    private void wipe() {
        String worker = Iterables.getLast(datacenter.workers());
        datacenter.store().wipe();
        try (Store store = datacenter.kind().connect(datacenter.store())) {
            Lab.await("the tables, the settings and the drains to be stored again")
                    .ignoreException(StoreUnavailableException.class)
                    .until(() -> store.names("folders/tables").containsAll(fleet.names())
                            && store.names("folders/config").containsAll(fleet.names())
                            && store.names("folders/tables").containsAll(pinned.names())
                            && store.names("folders/drains").containsAll(pinned.names()));
        }
        // The worker that left remembers nothing of the old store, and takes its services back.
        String returner = datacenter.workers().get(0);
        datacenter.server(returner).restart();
        Lab.await(returner + " to write again")
                .until(() -> ledger.latest(datacenter.serviceOf(returner))
                        .orElseThrow()
                        .worker()
                        .equals(returner));
        assertServesNewClients(worker);
        assertThat(roamer.sightings()).allMatch(sighting -> sighting.weights().size() == fleet.backendsPerService());
        fleet.assertNoCallFailed();
        assertAsConfigured();
        say("filled a wiped store again; %,d tables and assignments of pinned services were as configured"
                .formatted(pinning().judged()));
    }

    private void suffer(Episode episode) {
        fleet.shiftCosts();
        List<Runnable> mends = new ArrayList<>();
        for (Fault fault : episode.faults()) {
            mends.add(saboteur.inflict(fault));
            sleepUninterruptibly(episode.gap());
        }
        if (episode.held()) {
            hold(episode);
        }
        for (Runnable mend : mends) {
            mend.run();
            sleepUninterruptibly(episode.gap());
        }
    }

    private void hold(Episode episode) {
        List<String> spared = episode.spared(datacenter.workers());
        if (episode.isSurvivable(datacenter.workers())) {
            awaitNewTables(spared);
        } else {
            sleepUninterruptibly(PAST_A_LEASE);
        }
        spared.forEach(this::assertServesNewClients);
    }

    private void assertServesNewClients(String worker) {
        assertThat(Roamer.askAfresh(datacenter, worker, fleet.names()))
                .as("what %s sends a new client", worker)
                .allMatch(sighting -> sighting.weights().size() == fleet.backendsPerService());
        assertThat(Http.get(datacenter.server(worker).http(), "/readyz").statusCode())
                .isEqualTo(200);
    }

    private void awaitNewTables(List<String> writers) {
        long since = ledger.revision();
        for (String service : fleet.names()) {
            Lab.await("one of " + writers + " to write " + service)
                    .until(
                            () -> ledger.latest(service).orElseThrow(),
                            write -> write.revision() > since && writers.contains(write.worker()));
        }
    }

    /** Every worker has its own service back and writes it, and every process serves what the store holds. */
    private void awaitRecovery() {
        datacenter.awaitReady();
        long since = ledger.revision();
        for (String worker : datacenter.workers()) {
            String service = datacenter.serviceOf(worker);
            Lab.await(worker + " to write " + service + " again")
                    .until(
                            () -> ledger.latest(service).orElseThrow(),
                            write -> write.revision() > since && write.worker().equals(worker));
        }
        Map<String, Long> stored = new HashMap<>();
        fleet.names()
                .forEach(service ->
                        stored.put(service, ledger.latest(service).orElseThrow().revision()));
        for (String process : Iterables.concat(datacenter.workers(), Datacenter.PROXIES)) {
            Lab.await(process + " to catch up with the store")
                    .ignoreException(UncheckedIOException.class)
                    .untilAsserted(() -> {
                        Map<String, Long> served = versionsAt(process);
                        assertThat(served.keySet())
                                .isEqualTo(ledger.services())
                                .isEqualTo(Sets.union(fleet.names(), pinned.names()));
                        stored.forEach((service, revision) ->
                                assertThat(served.get(service)).isGreaterThanOrEqualTo(revision));
                    });
        }
    }

    private Map<String, Long> versionsAt(String process) {
        Map<String, Long> versions = new HashMap<>();
        for (JsonNode table : Http.json(
                        Http.body(Http.get(datacenter.server(process).http(), "/v1/services"), 200))
                .path("services")) {
            versions.put(table.path("service").asText(), table.path("version").asLong());
        }
        return versions;
    }

    private void assertSafe() {
        assertThat(writers().violations()).as("writes by others than the owner").isEmpty();
        assertThat(order().violations()).as("tables that went back or emptied").isEmpty();
        assertAsConfigured();
        fleet.assertNoCallFailed();
    }

    private void assertAsConfigured() {
        assertThat(pinnedRoamer.sightings()).isNotEmpty();
        assertThat(pinning().violations()).as("static weights and drains").isEmpty();
    }

    private Verdict pinning() {
        return Invariants.asConfigured(
                pinned.names(), PinnedServices.IN_ROTATION, ledger.writes(), pinnedRoamer.sightings());
    }

    private Verdict writers() {
        return Invariants.oneWriter(ledger.pages());
    }

    private Verdict order() {
        return Invariants.neverBackOrEmpty(ledger.writes(), roamer.sightings(), fleet.backendsPerService());
    }

    private void say(String news) {
        System.out.printf("%tT %-9s %s%n", System.currentTimeMillis(), datacenter.kind(), news);
    }
}
