package io.evenkeel.lab.affinity;

import com.google.common.base.Splitter;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real proxy in front of the model servers. */
record Gateway(HostPort address, Program program, Runnable awaitReady) {
    static Gateway envoy(Lab lab, Server serve, String service) {
        Envoy envoy = Envoy.launch(lab, serve.xds(), printed -> printed, "--services=" + service);
        return new Gateway(envoy.address(), envoy.program(), envoy::awaitReady);
    }

    /**
     * SGLang's or vLLM's router, in its cache-aware mode.
     *
     * @param tuning its cache threshold, and its absolute and relative thresholds of imbalance, with slashes between
     * @param cacheBytes what a server's cache holds, which the router's own tree is told
     * @param evictSeconds how often it prunes that tree
     */
    static Gateway router(
            Lab lab,
            Path python,
            String module,
            String tuning,
            List<HostPort> servers,
            long cacheBytes,
            long evictSeconds) {
        HostPort address = Ports.free();
        List<String> thresholds = Splitter.on('/').splitToList(tuning);
        List<String> command =
                new ArrayList<>(List.of(python.toAbsolutePath().toString(), "-m", module + ".launch_router"));
        command.addAll(List.of("--host", address.host(), "--port", "" + address.port()));
        command.addAll(List.of(
                "--prometheus-host",
                address.host(),
                "--prometheus-port",
                "" + Ports.free().port()));
        command.addAll(List.of("--policy", "cache_aware", "--cache-threshold", thresholds.get(0)));
        command.addAll(
                List.of("--balance-abs-threshold", thresholds.get(1), "--balance-rel-threshold", thresholds.get(2)));
        command.addAll(List.of("--max-tree-size", "" + cacheBytes, "--eviction-interval-secs", "" + evictSeconds));
        command.addAll(List.of("--worker-startup-check-interval", "1", "--log-level", "error", "--worker-urls"));
        servers.forEach(server -> command.add("http://" + server));
        Program program = lab.start(module, Map.of("HF_HUB_OFFLINE", "1"), command);
        return new Gateway(
                address,
                program,
                () -> Lab.await(module + " to be ready")
                        .ignoreException(UncheckedIOException.class)
                        .until(() -> {
                            program.requireAlive();
                            String page = Http.get(address, "/workers").body();
                            return servers.stream().allMatch(server -> page.contains(server.toString()));
                        }));
    }
}
