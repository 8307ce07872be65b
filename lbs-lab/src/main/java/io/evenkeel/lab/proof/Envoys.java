package io.evenkeel.lab.proof;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/** The clients. Each runs what {@code evenkeel bootstrap} prints, with a static cluster added for each peer. */
final class Envoys {
    /** Names the connection that a request would have travelled on, without a proxy. */
    static final String CONNECTION_HEADER = "x-connection";

    private Envoys() {}

    /** Returns their listeners, once all are ready. */
    static List<HostPort> start(
            Lab lab, HostPort xds, Scenario scenario, Map<Contender, List<Machine>> fleets, long seed) {
        String envoy = Peer.ENVOY.program();
        String services = fleets.keySet().stream()
                .filter(contender -> !contender.isPeer)
                .map(Contender::service)
                .collect(Collectors.joining(","));
        JsonNode printed =
                Http.json(Product.bootstrap(lab, "envoy", List.of("--xds=" + xds, "--services=" + services)));
        List<HostPort> listeners = new ArrayList<>();
        List<Runnable> waits = new ArrayList<>();
        for (int i = 0; i < scenario.clients(); i++) {
            int client = i;
            HostPort listener = Ports.free();
            HostPort admin = Ports.free();
            ObjectNode bootstrap = printed.deepCopy();
            bootstrap.withObject("/node").put("id", "client-" + seed + "-" + client);
            // Spares the host, which runs them all.
            bootstrap.withObject("/stats_config/stats_matcher").put("reject_all", true);
            bootstrap.putObject("admin").set("address", Http.json(socket(admin)));
            bootstrap.withObject("/static_resources/listeners/0").set("address", Http.json(socket(listener)));
            ((ObjectNode) bootstrap.findValue("route"))
                    .set("hash_policy", Http.json("[{\"header\": {\"header_name\": \"" + CONNECTION_HEADER + "\"}}]"));
            ArrayNode clusters = bootstrap.withArray("/static_resources/clusters");
            fleets.forEach((contender, fleet) -> {
                // kube-proxy knows no subsets.
                boolean all = scenario.subset() == 0 || contender == Contender.PER_CONNECTION;
                if (contender.isPeer) {
                    clusters.add(cluster(contender, all ? fleet : subset(fleet, scenario.subset(), client, seed)));
                }
            });
            String file = lab.newFile("envoy.json", bootstrap.toString()).toString();
            Program program = lab.start(
                    "envoy",
                    Map.of(),
                    List.of(envoy, "-c", file, "--concurrency", "1", "--disable-hot-restart", "-l", "warn"));
            listeners.add(listener);
            waits.add(() -> Lab.await("Envoy to be ready")
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> {
                        program.requireAlive();
                        return Http.get(admin, "/ready").statusCode() == 200;
                    }));
        }
        waits.forEach(Runnable::run);
        return listeners;
    }

    /** Clients share out one shuffle of the fleet after another, so every backend has equally many of them. */
    static <T> List<T> subset(List<T> fleet, int size, int client, long seed) {
        int perShuffle = fleet.size() / size;
        List<T> shuffled = new ArrayList<>(fleet);
        Random random = new Random(seed);
        for (int i = 0; i <= client / perShuffle; i++) {
            Collections.shuffle(shuffled, random);
        }
        return Lists.partition(shuffled, size).get(client % perShuffle);
    }

    private static JsonNode cluster(Contender peer, List<Machine> machines) {

        return Http.json("""
                {
                  "name": "%1$s",
                  "load_assignment": {"cluster_name": "%1$s", "endpoints": [{"lb_endpoints": [%2$s]}]},
                  "load_balancing_policy": {"policies": [{"typed_extension_config": %3$s}]}
                }""".formatted(peer.service(), endpoints(machines), peer.settings));
    }

    static String endpoints(List<Machine> machines) {
        return machines.stream()
                .map(machine -> "{\"endpoint\": {\"address\": " + socket(machine.address) + "}}")
                .collect(Collectors.joining(","));
    }

    private static String socket(HostPort address) {
        return "{\"socket_address\": {\"address\": \"%s\", \"port_value\": %s}}"
                .formatted(address.host(), address.port());
    }
}
