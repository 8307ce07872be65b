package io.evenkeel.lab.reporting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The agent and a real Prometheus read the same pages. */
@ExtendWith(LabExtension.class)
class PrometheusIT {
    private static final String TEXT = "text/plain; version=0.0.4";
    private static final String OPEN_METRICS = "application/openmetrics-text; version=1.0.0";
    private static final double REFUSED = Double.NaN;

    /** Its name is its path and its metric. The query is also PromQL, once a range is added. */
    private record Page(String name, String query, double expected, HttpHandler handler) {
        String promql() {
            return query.replaceAll("rate\\((\\w+)\\)", "irate($1[1m])");
        }
    }

    private final AtomicInteger scrapes = new AtomicInteger();

    private final List<Page> pages = List.of(
            new Page("moved", "moved", 3, exchange -> {
                if (exchange.getRequestURI().getPath().endsWith("/")) {
                    send(exchange, TEXT, "moved 3\n");
                } else {
                    exchange.getResponseHeaders().add("Location", "/moved/");
                    exchange.sendResponseHeaders(307, -1);
                    exchange.close();
                }
            }),
            new Page("cached", "rate(cached)", 0.5, exchange -> {
                long stamp = System.currentTimeMillis() / 5000 * 5000;
                send(exchange, TEXT, "cached " + stamp / 2000.0 + " " + stamp + "\n");
            }),
            new Page("seconds", "rate(seconds_total)", 2, exchange -> {
                long stamp = System.currentTimeMillis() / 1000;
                send(exchange, OPEN_METRICS, "seconds_total " + 2 * stamp + " " + stamp + " # {id=\"a\"} 1\n# EOF\n");
            }),
            new Page("shuffled", "rate(shuffled)", 0, exchange -> {
                String labels = scrapes.incrementAndGet() % 2 == 0 ? "a=\"1\",b=\"2\"" : "b=\"2\",a=\"1\"";
                send(exchange, TEXT, "shuffled{" + labels + "} 900\n");
            }),
            new Page("zipped", "zipped", 4, exchange -> {
                exchange.getResponseHeaders().add("Content-Encoding", "gzip");
                exchange.sendResponseHeaders(200, 0);
                try (OutputStream out = new GZIPOutputStream(exchange.getResponseBody())) {
                    out.write("zipped 4\n".getBytes(UTF_8));
                }
            }),
            new Page("choosy", "choosy", 5, exchange -> {
                if (exchange.getRequestHeaders().getFirst("Accept").contains("openmetrics")) {
                    send(exchange, OPEN_METRICS, "choosy 5\n# EOF\n");
                } else {
                    exchange.sendResponseHeaders(406, -1);
                    exchange.close();
                }
            }),
            new Page("short", "short", REFUSED, exchange -> {
                exchange.sendResponseHeaders(200, "short 1000\n".length());
                exchange.getResponseBody().write("short 1".getBytes(UTF_8));
                exchange.getResponseBody().flush();
                exchange.close();
            }),
            new Page("unended", "unended", REFUSED, exchange -> send(exchange, OPEN_METRICS, "unended 1\n")),
            text("suffix", "suffix", REFUSED, "suffix 5d\n"),
            text("twice", "sum(twice)", 1, "twice{a=\"1\",b=\"2\"} 1\ntwice{a=\"1\",b=\"2\"} 8\n"),
            text("spelt", "max(spelt)", 6, "spelt{a=\"1\"} nan\nspelt{a=\"2\"} -inf\nspelt{a=\"3\"} +.6E1"),
            text("broken", "sum(broken{a='x\\ny'})", 7, "broken{a=\"x\ny\"} 3\nbroken{a=\"x\\ny\",b=\"#\"}\t4\n"),
            text("posix", "sum(posix{a=~`(?P<c>[[:digit:]])+`})", 2, "posix{a=\"500\"} 2\nposix{a=\"dig\"} 9\n"));

    @Test
    void bothMakeTheSameOfEachPage(Lab lab, Server serve) throws IOException {
        HttpServer http = startServer(lab);
        pages.forEach(page -> http.createContext("/" + page.name, page.handler));
        HostPort prometheus = startPrometheus(lab, http);
        Program agent = startAgent(
                lab,
                serve,
                pages.stream()
                        .map(page -> Map.of(
                                "service", "page-" + page.name, "scrape", url(http, page.name), "inflight", page.query))
                        .toList());

        for (Page page : pages) {
            Lab.await(page.name)
                    .ignoreExceptionsInstanceOf(UncheckedIOException.class)
                    .untilAsserted(() -> {
                        JsonNode ours = row(serve, "page-" + page.name).path("inflight");
                        if (Double.isNaN(page.expected)) {
                            assertThat(ask(prometheus, "up{job='" + page.name + "'}"))
                                    .isZero();
                            assertThat(agent.log()).contains("cannot read " + url(http, page.name));
                            assertThat(ours.isNumber()).isFalse();
                        } else {
                            assertThat(ask(prometheus, page.promql())).isCloseTo(page.expected, within(1e-9));
                            assertThat(ours.asDouble(-1)).isCloseTo(page.expected, within(1e-9));
                        }
                    });
        }
    }

    @Test
    void aMigGpuCountsAndWhatThePageLacksIsUnknownAndNamed(Lab lab, Server serve) throws IOException {
        HttpServer http = startServer(lab);
        http.createContext("/node", exchange -> send(exchange, TEXT, """
                DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-0a"} 10
                DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="1",UUID="GPU-1b",GPU_I_PROFILE="7g.80gb",GPU_I_ID="0"} 0.9
                requests_total{code="200"} 7
                """));
        String page = url(http, "node");
        String self = String.valueOf(ProcessHandle.current().pid());
        Map<String, String> common = Map.of("scrape", page, "rps", "rate(requests_total)");
        Map<String, String> sound = new HashMap<>(common);
        sound.putAll(Map.of("service", "page-sound", "dcgm", page, "eps", "rate(requests_total{code='500'})"));
        Map<String, String> misspelt = new HashMap<>(common);
        misspelt.putAll(Map.of("service", "page-misspelt", "eps", "rate(erors_total)", "cpu", "cpu_used", "pid", self));

        Program agent = startAgent(lab, serve, List.of(sound, misspelt));

        Lab.await("the figures").untilAsserted(() -> {
            assertThat(row(serve, "page-sound").path("gpu").asDouble()).isCloseTo(0.5, within(1e-9));
            assertThat(row(serve, "page-sound").path("eps").asDouble(-1)).isZero();
            assertThat(row(serve, "page-misspelt").path("rps").asDouble(-1)).isZero();
            assertThat(agent.log()).contains("eps is left out: the page has no metric erors_total");
        });
        assertThat(row(serve, "page-misspelt").path("eps").isNumber()).isFalse();
        assertThat(row(serve, "page-misspelt").path("cpu").isNumber())
                .as("the process's CPU in place of the query's")
                .isFalse();
    }

    private HostPort startPrometheus(Lab lab, HttpServer http) {
        HostPort address = Ports.free();
        StringBuilder config = new StringBuilder("global: {scrape_interval: 1s}\nscrape_configs:\n");
        pages.forEach(page ->
                config.append("- {job_name: %s, metrics_path: /%1$s, static_configs: [{targets: ['127.0.0.1:%d']}]}\n"
                        .formatted(page.name, http.getAddress().getPort())));
        Tools.start(
                lab,
                List.of(
                        Peer.PROMETHEUS.program(),
                        "--web.listen-address=" + address,
                        "--storage.tsdb.path=" + lab.newPath("tsdb"),
                        "--config.file=" + lab.newFile("prometheus.yaml", config.toString())));
        return address;
    }

    private static Program startAgent(Lab lab, Server serve, List<Map<String, String>> endpoints) throws IOException {
        endpoints.forEach(endpoint -> serve.configure(endpoint.get("service"), "interval: 500ms"));
        String file = Json.MAPPER.writeValueAsString(Map.of("endpoints", endpoints));
        return Product.start(
                lab,
                List.of(
                        "agent",
                        "--reports=" + serve.reports(),
                        "--address=127.0.0.1:1001",
                        "--interval=500ms",
                        "--samples=2",
                        "--endpoints=" + lab.newFile("endpoints.yaml", file)));
    }

    private static HttpServer startServer(Lab lab) throws IOException {
        HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        http.start();
        lab.own(() -> http.stop(0));
        return http;
    }

    private static double ask(HostPort prometheus, String query) {
        var answer = Http.get(prometheus, "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8));
        assertThat(answer.statusCode()).isEqualTo(200);
        return Http.json(answer.body()).at("/data/result/0/value/1").asDouble(Double.NaN);
    }

    private static JsonNode row(Server serve, String service) {
        return serve.table(service).orElse(MissingNode.getInstance()).at("/endpoints/0");
    }

    private static String url(HttpServer http, String name) {
        return "http://127.0.0.1:" + http.getAddress().getPort() + "/" + name;
    }

    private static Page text(String name, String query, double expected, String body) {
        return new Page(name, query, expected, exchange -> send(exchange, TEXT, body));
    }

    private static void send(HttpExchange exchange, String type, String body) throws IOException {
        byte[] bytes = body.getBytes(UTF_8);
        exchange.getResponseHeaders().add("Content-Type", type);
        exchange.sendResponseHeaders(200, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }
}
