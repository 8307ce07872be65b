package io.evenkeel.lab.faults;

import io.evenkeel.api.HostPort;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Relay;
import io.evenkeel.testkit.StoreCluster;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** A store of three members, workers, two proxies and an aggregator. Every link to or from a role can be cut. */
final class Datacenter {
    static final int MEMBERS = 3;
    static final List<String> PROXIES = List.of("proxy-0", "proxy-1");
    static final String AGGREGATOR = "aggregator";

    /**
     * One process.
     *
     * @param toStore its own link to each member
     * @param fromProxies the link at which a worker is dialled; other roles have none
     */
    record Role(String name, Server server, List<Relay> toStore, List<Relay> fromProxies) {}

    private final Lab lab;
    private final StoreKind kind;
    private final StoreCluster store;
    private final List<String> workers;
    private final Map<String, Role> roles = new LinkedHashMap<>();
    private final Relay front;

    /** Returns once every process is ready. */
    Datacenter(Lab lab, StoreKind kind, List<String> workers) {
        this.lab = lab;
        this.kind = kind;
        this.workers = workers;
        store = kind.start(MEMBERS);
        lab.own(store::close);
        for (String worker : workers) {
            HostPort reports = Ports.free();
            Relay link = lab.own(new Relay(reports.port()));
            launch(
                    "worker",
                    worker,
                    List.of(link),
                    "--reports",
                    reports.toString(),
                    "--advertise",
                    "127.0.0.1:" + link.port());
        }
        PROXIES.forEach(proxy -> launch("proxy", proxy, List.of()));
        launch(
                "aggregator",
                AGGREGATOR,
                List.of(),
                "--backups",
                lab.newPath("backups").toString());
        AtomicInteger turn = new AtomicInteger();
        front = lab.own(new Relay(() -> server(workers.get(turn.getAndIncrement() % workers.size()))
                .xds()
                .port()));
        awaitReady();
    }

    static List<String> workerNames(int count) {
        return IntStream.range(0, count).mapToObj(i -> "worker-" + i).toList();
    }

    private void launch(String role, String name, List<Relay> fromProxies, String... more) {
        // Each process lists another member first, so that the loss of any member meets one that was using it.
        int first = roles.size();
        List<Relay> toStore = IntStream.range(first, first + MEMBERS)
                .mapToObj(member -> lab.own(new Relay(store.port(member % MEMBERS))))
                .toList();
        String address = store.address(toStore.stream().mapToInt(Relay::port).toArray());
        List<String> flags = new ArrayList<>(List.of("--name", name, "--store", address));
        flags.addAll(List.of(more));
        roles.put(name, new Role(name, Server.launch(lab, role, flags.toArray(String[]::new)), toStore, fromProxies));
    }

    void awaitReady() {
        store.awaitServing();
        roles.values().forEach(role -> role.server().awaitReady());
    }

    StoreKind kind() {
        return kind;
    }

    StoreCluster store() {
        return store;
    }

    List<String> workers() {
        return workers;
    }

    Role role(String name) {
        return Objects.requireNonNull(roles.get(name), name);
    }

    Server server(String name) {
        return role(name).server();
    }

    /** What clients dial for xDS. It gives each connection to the next worker, alive or not. */
    Relay front() {
        return front;
    }

    /** The name of a service that this worker owns when all are up. */
    String serviceOf(String worker) {
        return serviceOf(worker, "service-");
    }

    String serviceOf(String worker, String prefix) {
        GroupView everyone = new GroupView(
                workers.stream().map(name -> new GroupMember(name, "")).toList());
        return IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> prefix + i)
                .filter(service ->
                        everyone.ownerOf(service).orElseThrow().name().equals(worker))
                .findFirst()
                .orElseThrow();
    }
}
