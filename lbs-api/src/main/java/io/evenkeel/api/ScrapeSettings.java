package io.evenkeel.api;

import java.util.Optional;

/**
 * How to read the Prometheus page of each listed endpoint.
 *
 * @param port a number, or a Kubernetes port's name; empty for the endpoint's own
 * @param tls empty to do as clients do on the endpoint's own port, and to use plaintext on another
 * @param cpu a query, which replaces the preset's; so are the components after it
 */
public record ScrapeSettings(
        Optional<String> port,
        String path,
        Optional<Boolean> tls,
        Preset preset,
        Optional<String> cpu,
        Optional<String> gpu,
        Optional<String> utilization,
        Optional<String> inflight,
        Optional<String> rps,
        Optional<String> eps) {

    public static final ScrapeSettings DEFAULTS = new ScrapeSettings(
            Optional.empty(),
            "/metrics",
            Optional.empty(),
            Preset.AUTO,
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty());

    /** Whose metrics to look for. */
    public enum Preset {
        AUTO,
        PROCESS,
        MICROMETER,
        VLLM,
        SGLANG,
        NONE
    }

    public Optional<String> query(Figure figure) {
        return switch (figure) {
            case CPU -> cpu;
            case GPU -> gpu;
            case UTILIZATION -> utilization;
            case INFLIGHT -> inflight;
            case RPS -> rps;
            case EPS -> eps;
        };
    }
}
