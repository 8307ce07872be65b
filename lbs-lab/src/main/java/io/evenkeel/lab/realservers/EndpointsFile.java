package io.evenkeel.lab.realservers;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Round robin's side: a cluster with Envoy's defaults, whose endpoints are in a file that Envoy watches. */
final class EndpointsFile implements Discovery {
    private final Path file;
    private final List<HostPort> addresses = new ArrayList<>();

    EndpointsFile(Lab lab) throws IOException {
        file = lab.newPath("endpoints.json");
        write();
    }

    @Override
    public String cluster() {
        return "round-robin";
    }

    /** For the static clusters of Envoy's bootstrap. */
    JsonNode definition() {
        return Http.json("""
                {"name": "%s", "type": "EDS", "lb_policy": "ROUND_ROBIN",
                 "eds_cluster_config": {"eds_config": {"path_config_source": {"path": "%s"}}}}
                """.formatted(cluster(), file));
    }

    @Override
    public void add(WebServer server) throws IOException {
        addresses.add(server.address);
        write();
    }

    @Override
    public void remove(WebServer server) throws IOException {
        addresses.remove(server.address);
        write();
    }

    /** Envoy notices only a move. */
    private void write() throws IOException {
        String endpoints = addresses.stream()
                .map(address -> """
                        {"endpoint": {"address": {"socket_address": {"address": "%s", "port_value": %s}}}}
                        """.formatted(address.host(), address.port()))
                .collect(Collectors.joining(","));
        String response = """
                {"resources": [{"@type": "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment",
                  "cluster_name": "%s", "endpoints": [{"lb_endpoints": [%s]}]}]}
                """.formatted(cluster(), endpoints);
        Files.move(Files.writeString(Path.of(file + ".next"), response), file, ATOMIC_MOVE);
    }
}
