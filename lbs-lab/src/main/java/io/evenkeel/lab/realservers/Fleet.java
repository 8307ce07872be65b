package io.evenkeel.lab.realservers;

import com.google.common.base.Stopwatch;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One side's servers, and what each machine has done since the last sample. */
final class Fleet {
    private final Lab lab;
    private final Proxy proxy;
    private final Discovery discovery;

    /** Oldest first. A machine has two while one replaces the other. */
    private final List<WebServer> servers = new ArrayList<>();

    private final Map<Machine, Double> cpuSeconds = new EnumMap<>(Machine.class);
    private final Map<Machine, Long> requests = new EnumMap<>(Machine.class);
    private final Stopwatch sinceSample = Stopwatch.createStarted();
    private Map<HostPort, Long> counted = Map.of();

    Fleet(Lab lab, Proxy proxy, Discovery discovery) {
        this.lab = lab;
        this.proxy = proxy;
        this.discovery = discovery;
    }

    String name() {
        return discovery.cluster();
    }

    /** The machine's oldest server. */
    WebServer on(Machine machine) {
        return servers.stream()
                .filter(server -> server.machine == machine)
                .findFirst()
                .orElseThrow();
    }

    /** Starts a server on a new port of each machine. They are announced together, once all answer. */
    void start(List<Machine> machines) throws IOException {
        List<WebServer> started = new ArrayList<>();
        for (Machine machine : machines) {
            started.add(new WebServer(lab, machine));
        }
        for (WebServer server : started) {
            discovery.add(server);
        }
        servers.addAll(started);
    }

    boolean allInRotation() {
        Map<HostPort, Long> known = proxy.requests(name());
        return servers.stream().allMatch(server -> known.containsKey(server.address));
    }

    void restart(Machine machine) throws IOException {
        collect();
        on(machine).restart();
    }

    /** Takes the machine's oldest server out of rotation, and ends it when it has answered what it had. */
    void retire(Machine machine) throws IOException {
        WebServer server = on(machine);
        collect();
        discovery.remove(server);
        Lab.await("Envoy to drop " + server.address).until(() -> {
            collect();
            return !counted.containsKey(server.address);
        });
        servers.remove(server);
        server.stop();
    }

    /** What has happened since the last sample. */
    Sample sample(long failed) {
        collect();
        Duration elapsed = sinceSample.elapsed();
        sinceSample.reset().start();
        Sample sample = new Sample(elapsed.toNanos() / 1e9, Map.copyOf(cpuSeconds), Map.copyOf(requests), failed);
        cpuSeconds.clear();
        requests.clear();
        return sample;
    }

    /** Must also come before a server ends or leaves, since its counts go with it. */
    private void collect() {
        Map<HostPort, Long> totals = proxy.requests(name());
        for (WebServer server : servers) {
            long now = totals.getOrDefault(server.address, 0L);
            long before = counted.getOrDefault(server.address, 0L);
            requests.merge(server.machine, now < before ? now : now - before, Long::sum);
            cpuSeconds.merge(server.machine, server.takeCpu().toNanos() / 1e9, Double::sum);
        }
        counted = totals;
    }
}
