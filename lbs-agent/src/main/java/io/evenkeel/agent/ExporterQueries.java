package io.evenkeel.agent;

import io.evenkeel.agent.query.Query;
import io.evenkeel.api.HostPort;
import java.net.URI;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The queries for pages whose metrics are well known. */
final class ExporterQueries {
    private ExporterQueries() {}

    /** Envoy filters by its own names, and so need not render the thousands of statistics of a large mesh. */
    static URI envoyPage(HostPort admin) {
        return URI.create("http://" + admin + "/stats/prometheus?filter=downstream_rq_");
    }

    /** The requests that reach a sidecar's listeners with this {@code stat_prefix}, or any but its own. */
    static Map<Figure, Query> envoy(@Nullable String statPrefix) {
        String listeners = "envoy_http_conn_manager_prefix"
                + (statPrefix == null
                        ? "!~'admin|async-client'"
                        : "='" + statPrefix.replace("\\", "\\\\").replace("'", "\\'") + "'");
        return Map.of(
                Figure.INFLIGHT, Query.parse("--envoy-listener", "envoy_http_downstream_rq_active{" + listeners + "}"),
                Figure.RPS, Query.parse("--envoy-listener", "rate(envoy_http_downstream_rq_total{" + listeners + "})"),
                Figure.EPS,
                        Query.parse(
                                "--envoy-listener",
                                "rate(envoy_http_downstream_rq_xx{envoy_response_code_class='5'," + listeners + "})"));
    }

    /** The mean use of these GPUs, or of all if none is named, from NVIDIA's DCGM exporter. */
    static Map<Figure, Query> dcgm(Gpus gpus) {
        String which = gpus.ids().isEmpty()
                ? ""
                : "{" + (gpus.byUuid() ? "UUID" : "gpu") + "=~'" + String.join("|", gpus.ids()) + "'}";
        return Map.of(Figure.GPU, Query.parse("--gpus", "avg(DCGM_FI_DEV_GPU_UTIL" + which + ") / 100"));
    }
}
