package io.evenkeel.sources.scrape;

import static io.evenkeel.api.Figure.CPU;
import static io.evenkeel.api.Figure.EPS;
import static io.evenkeel.api.Figure.INFLIGHT;
import static io.evenkeel.api.Figure.RPS;
import static io.evenkeel.api.Figure.UTILIZATION;

import io.evenkeel.api.Figure;
import io.evenkeel.api.ScrapeSettings.Preset;
import io.evenkeel.sources.prometheus.Query;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The metrics that are recognised without a query, the best first. */
final class Recipes {
    /** A server that sheds load with 429 looks as idle as one that fails. A limit on a caller shows everywhere, and moves nothing. */
    private static final String FAILED = "5..|429";

    /** As the reporter counts them. */
    private static final String FAILED_GRPC =
            "Unknown|DeadlineExceeded|ResourceExhausted|Unimplemented|Internal|Unavailable|DataLoss";

    /** Where the paths of probes and of metrics start. They get as many requests at any weight, and succeed when the work does not. */
    private static final Set<String> UPKEEP = Set.of(
            "/actuator",
            "/-",
            "/metrics",
            "/ping",
            "/health",
            "/healthz",
            "/healthcheck",
            "/health_generate",
            "/ready",
            "/readyz",
            "/readiness",
            "/live",
            "/livez",
            "/liveness");

    private static final List<String> ROUTE_LABELS =
            List.of("uri", "handler", "path", "route", "endpoint", "http_route", "grpc_service");

    private static final String CPU_SECONDS = "rate(process_cpu_seconds_total)";

    private final List<Recipe> recipes = new ArrayList<>();
    private final Set<String> ownRoutes;
    private final boolean pods;

    private Recipes(Collection<String> ownPaths, boolean pods) {
        // A probe of the root cannot be told from the service's own work.
        ownRoutes = ownPaths.stream()
                .map(path -> path.replaceFirst("\\?.*", ""))
                .filter(path -> !path.equals("/"))
                .collect(Collectors.toSet());
        this.pods = pods;
    }

    /**
     * @param ownPaths those that the worker asks the endpoints for
     * @param pods whether the endpoints are, and so may see more processors than they are allowed to use
     * @param ownPort whether the page is on the port that serves the traffic
     */
    static List<Recipe> of(Preset preset, Collection<String> ownPaths, boolean pods, boolean ownPort) {
        Recipes all = new Recipes(ownPaths, pods);
        // Some versions of Prometheus's Python client write an underscore for the colon.
        for (String separator : List.of(":", "_")) {
            if (preset == Preset.AUTO || preset == Preset.VLLM) {
                all.vllm("vllm" + separator);
            }
            if (preset == Preset.AUTO || preset == Preset.SGLANG) {
                all.sglang("sglang" + separator);
            }
        }
        if (preset == Preset.AUTO || preset == Preset.MICROMETER) {
            all.micrometer(ownPort);
        }
        if (preset == Preset.AUTO || preset == Preset.PROCESS) {
            all.process();
        }
        if (preset != Preset.NONE) {
            all.requests();
        }
        return List.copyOf(all.recipes);
    }

    private void vllm(String prefix) {
        modelServer(prefix + "num_requests_running", prefix + "num_requests_waiting", "");
        gauge(UTILIZATION, prefix + "kv_cache_usage_perc", "max(%s)");
        gauge(UTILIZATION, prefix + "gpu_cache_usage_perc", "max(%s)");
    }

    /** With priorities, the series without one is the sum of the others. */
    private void sglang(String prefix) {
        modelServer(prefix + "num_running_reqs", prefix + "num_queue_reqs", "{priority=''}");
        gauge(UTILIZATION, prefix + "token_usage", "max(%s)");
        http(prefix + "http_responses_total", "status_code");
    }

    /** It rules out CPU: that on its page is only its HTTP front end's, and the work is done elsewhere. */
    private void modelServer(String running, String waiting, String labels) {
        recipes.add(new Recipe(
                "inflight from " + running + " and " + waiting,
                Map.of(INFLIGHT, parse(running + labels + " + " + waiting + labels)),
                Set.of(INFLIGHT, CPU),
                false));
    }

    private void micrometer(boolean ownPort) {
        String nanos = "rate(process_cpu_time_ns_total) / 1e9";
        if (pods) {
            coresInUse("process_cpu_time_ns_total", nanos);
            coresInUse("process_cpu_usage", "process_cpu_usage * system_cpu_count");
        } else {
            add(CPU, "process_cpu_time_ns_total over system_cpu_count", nanos + " / system_cpu_count");
            gauge(CPU, "process_cpu_usage", "%s");
        }
        // The name depends on Micrometer's version, and on whether the timer has a histogram.
        for (String ending : List.of("gcount", "active_count", "count")) {
            // An open request has no route yet, so the one for the page itself can only be subtracted.
            gauge(INFLIGHT, "http_server_requests_active_seconds_" + ending, ownPort ? "%s - 1" : "%s");
        }
        http("http_server_requests_seconds_count", "status");
    }

    private void process() {
        if (!pods) {
            for (String cores : List.of("go_sched_gomaxprocs_threads", "system_cpu_count", "process_cpu_count")) {
                add(CPU, "process_cpu_seconds_total over " + cores, CPU_SECONDS + " / " + cores);
            }
        }
        coresInUse("process_cpu_seconds_total", CPU_SECONDS);
    }

    /** What the usual middleware calls them. vLLM's is the first. */
    private void requests() {
        for (String metric : List.of("http_requests_total", "http_request_duration_seconds_count")) {
            List.of("status", "code", "status_code").forEach(label -> http(metric, label));
        }
        http("http_server_request_duration_seconds_count", "http_response_status_code");
        http("flask_http_request_total", "status");
        http("django_http_responses_total_by_status_total", "status");
        http("prometheus_http_requests_total", "code");
        traffic("grpc_server_handled_total", "grpc_code", FAILED_GRPC);
        for (String metric : List.of(
                "http_requests_in_flight",
                "http_requests_in_progress",
                "http_requests_inprogress",
                "http_server_active_requests")) {
            recipes.add(new Recipe(
                    "inflight from " + metric, Map.of(INFLIGHT, parse(metric).without(ROUTE_LABELS, this::isUpkeep))));
        }
    }

    private void http(String metric, String statusLabel) {
        traffic(metric, statusLabel, FAILED);
    }

    /** Requests count only where they have a status, or a server that shows no failures would pass for one that has none. */
    private void traffic(String metric, String statusLabel, String failed) {
        String rate = "rate(" + metric + "{" + statusLabel;
        Query all = parse(rate + "!=''})");
        Query failures = Query.parseFailures("preset", rate + "=~'" + failed + "'})");
        recipes.add(new Recipe(
                "rps and eps from " + metric,
                Map.of(
                        RPS,
                        all.without(ROUTE_LABELS, this::isUpkeep),
                        EPS,
                        failures.without(ROUTE_LABELS, this::isUpkeep))));
    }

    /** A route is a path, or the name of a gRPC service. */
    private boolean isUpkeep(String route) {
        int slash = route.indexOf('/', 1);
        return UPKEEP.contains(slash < 0 ? route : route.substring(0, slash))
                || ownRoutes.contains(route)
                || route.startsWith("grpc.")
                || route.startsWith("xds.");
    }

    private void coresInUse(String metric, String query) {
        recipes.add(new Recipe("cpu from " + metric, Map.of(CPU, parse(query)), Set.of(CPU), true));
    }

    private void gauge(Figure figure, String metric, String format) {
        add(figure, metric, format.replace("%s", metric));
    }

    private void add(Figure figure, String source, String query) {
        recipes.add(new Recipe(figure + " from " + source, Map.of(figure, parse(query))));
    }

    private static Query parse(String query) {
        return Query.parse("preset", query);
    }
}
