package io.evenkeel.agent;

import io.evenkeel.api.Figure;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.PageSample;
import io.evenkeel.sources.prometheus.Query;
import io.evenkeel.sources.prometheus.Scrape;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The requests that reach an endpoint through its Envoy sidecar, without those that it makes itself. Not thread-safe. */
final class EnvoySidecar implements FigureSource {
    private static final String PREFIX = "envoy_http_conn_manager_prefix";
    private static final Set<String> ENVOYS_OWN = Set.of("", "admin", "async-client");

    /** Envoy may be given other listeners while it runs, so they are looked at again after this many samples. */
    private static final int SAMPLES_PER_CHOICE = 30;

    private final MetricsPage page;
    private final @Nullable String statPrefix;
    private final int port;
    private final Set<Figure> leftOut;
    private Set<String> chosen = Set.of();
    private PageQueries queries;
    private long samples;

    /**
     * @param statPrefix the inbound listener's; null to find it
     * @param port the one that clients dial
     * @param leftOut the figures that another source gives
     */
    EnvoySidecar(HostPort admin, @Nullable String statPrefix, int port, Set<Figure> leftOut) {
        // Envoy filters by its own names, and so need not render the thousands of statistics of a large mesh.
        this.page = MetricsPage.at("--envoy", "http://" + admin + "/stats/prometheus?filter=downstream_rq_");
        this.statPrefix = statPrefix;
        this.port = port;
        this.leftOut = Set.copyOf(leftOut);
        this.queries = queries(statPrefix == null ? chosen : Set.of(statPrefix));
    }

    @Override
    public Map<Figure, Answer> sample() throws IOException {
        if (statPrefix == null && samples % SAMPLES_PER_CHOICE == 0) {
            Set<String> inbound = page.read(Listeners::new).inbound();
            if (!inbound.equals(chosen)) {
                queries = queries(inbound);
                chosen = inbound;
            }
        }
        samples++;
        return queries.sample();
    }

    @Override
    public String toString() {
        return page.toString();
    }

    private PageQueries queries(Set<String> prefixes) {
        String listeners = prefixes.stream()
                .map(prefix -> "\\Q" + prefix + "\\E")
                .collect(Collectors.joining("|", PREFIX + "=~`", "`"));
        Map<Figure, String> texts = Map.of(
                Figure.INFLIGHT, "envoy_http_downstream_rq_active{" + listeners + "}",
                Figure.RPS, "rate(envoy_http_downstream_rq_total{" + listeners + "})",
                Figure.EPS, "rate(envoy_http_downstream_rq_xx{envoy_response_code_class='5'," + listeners + "})");
        Map<Figure, Query> parsed = new EnumMap<>(Figure.class);
        texts.forEach((figure, text) -> parsed.put(figure, Query.parse("--envoy-listener", text)));
        parsed.keySet().removeAll(leftOut);
        return new PageQueries(page, parsed);
    }

    /** Finds the {@code stat_prefix} of each listener. One of these metrics has the listener's address beside it. */
    private final class Listeners implements PageParser.Listener {
        private final SortedSet<String> all = new TreeSet<>();
        private final SortedSet<String> onPort = new TreeSet<>();

        @Override
        public Set<String> metrics() {
            return Set.of("envoy_http_downstream_rq_total", "envoy_listener_http_downstream_rq_xx");
        }

        @Override
        public void sample(PageSample sample) throws IOException {
            String prefix = sample.label(PREFIX);
            if (ENVOYS_OWN.contains(prefix)) {
                return;
            }
            if (all.add(prefix) && all.size() > Scrape.MAX_SERIES) {
                throw new IOException("it has too many listeners; name the inbound one in --envoy-listener");
            }
            if (sample.label("envoy_listener_address").endsWith("_" + port)) {
                onPort.add(prefix);
            }
        }

        Set<String> inbound() throws IOException {
            if (!onPort.isEmpty()) {
                return onPort;
            }
            if (all.size() == 1) {
                return all;
            }
            throw new IOException(
                    all.isEmpty()
                            ? "it has no HTTP listener"
                            : "none of its listeners is on port " + port
                                    + "; name the inbound one in --envoy-listener: "
                                    + InvalidValueException.printable(String.join(", ", all)));
        }
    }
}
