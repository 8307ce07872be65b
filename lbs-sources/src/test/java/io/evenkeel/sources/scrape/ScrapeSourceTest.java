package io.evenkeel.sources.scrape;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.sources.StubServer;
import io.evenkeel.sources.StubServer.Answer;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.testkit.Authority;
import io.evenkeel.testkit.Records;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import reactor.netty.tcp.SslProvider.GenericSslContextSpec;

/** Over real connections. The worker has room for three endpoints, and 1 MiB for their series. */
class ScrapeSourceTest {
    private static final Answer PAGE = Answer.text("process_cpu_usage 0.5\n");

    @TempDir
    private Path folder;

    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final EndpointClient client = new EndpointClient(
            "scrape", 1, tls -> tls.trustManager(folder.resolve("ca.pem").toFile()));
    private final MemoryBudget memory = new MemoryBudget(MemoryBudget.Share.FLEET, () -> 1 << 20);
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<Measurement> heard = new CopyOnWriteArrayList<>();
    private final List<StubServer> servers = new ArrayList<>();
    private final LoadSubscription subscription =
            new ScrapeSource(client, 3, memory, thread, System::nanoTime, meters).subscribe("cart", heard::add);
    private ScrapeSettings settings = ScrapeSettings.DEFAULTS;
    private ClusterSettings cluster = ClusterSettings.DEFAULTS;

    @AfterEach
    void stop() {
        subscription.close();
        soon().until(() -> memory.used() == 0);
        servers.forEach(StubServer::close);
        client.close();
        thread.shutdownNow();
    }

    @Test
    void statusSaysWhatWasChosenForAsLongAsTheSettingsAskForPages() {
        StubServer server = serve(PAGE);
        list(server);
        awaitLoad(server);
        assertThat(subscription.status()).contains(new SourceStatus("scrape", "cpu from process_cpu_usage", ""));

        subscription.update(ServiceConfig.defaults("cart"), List.of(server.listed()));
        assertThat(subscription.status()).isEmpty();
        soon().until(() -> memory.used() == 0);
    }

    @Test
    void endpointsThatHangHoldOneConnectionEachAndDelayNoOther() {
        StubServer hung = serve(Answer.NEVER);
        StubServer well = serve(PAGE);
        list(hung, serve(Answer.NEVER), well);

        soon().until(() -> heard.size() >= 10 && !hung.asked.isEmpty());
        assertThat(hung.asked.size()).isLessThanOrEqualTo(1 + (int) pages("failed"));
        awaitProblem("it did not answer within 5s");
    }

    @Test
    void anEndpointPastTheLimitWaitsForAPlace() {
        StubServer first = serve(PAGE);
        StubServer[] others = {serve(PAGE), serve(PAGE), serve(PAGE)};
        list(first, others[0], others[1]);
        Stream.of(first, others[0], others[1]).forEach(this::awaitLoad);

        list(first, others[0], others[1], others[2]);
        awaitProblem("--max-polled-endpoints");
        assertThat(others[2].asked).isEmpty();
        assertThat(pages("over_limit")).isPositive();

        list(others);
        awaitLoad(others[2]);
    }

    @Test
    void aRedirectIsFollowedOnlyWithinTheServer() {
        StubServer other = serve(PAGE);
        StubServer server =
                serve((request, response) -> response.sendRedirect("http://" + other.address() + "/metrics"));
        list(server);
        awaitProblem("it redirects to another server");

        String smuggled = "http://" + server.address() + "//" + other.address() + "/metrics";
        server.answer = (request, response) -> response.sendRedirect(smuggled);
        awaitProblem("it redirects more than 10 times");

        server.answer = (request, response) ->
                request.uri().equals("/metrics/") ? PAGE.apply(request, response) : response.sendRedirect("/metrics/");
        awaitLoad(server);
        assertThat(other.asked).isEmpty();
    }

    @Test
    void springBootsPageIsFoundWithoutAPath() {
        StubServer server = serve(Answer.status(404));
        list(server);
        awaitProblem("/metrics: it answered 404");

        server.answer = (request, response) ->
                (request.uri().equals("/actuator/prometheus") ? PAGE : Answer.status(404)).apply(request, response);
        awaitLoad(server);
    }

    @Test
    void aPageWithoutEndIsCutOffEvenIfItIsCompressed() {
        String lines = "other 1\n".repeat(8192);
        list(serve((request, response) -> response.sendString(Flux.just(lines).repeat()), http -> http.compress(true)));

        awaitProblem("its page is larger than 16 MiB");
    }

    @Test
    void seriesThatDoNotFitInMemoryAreRefused() {
        StubServer server = serve(Answer.text(IntStream.range(0, 5000)
                .mapToObj(i -> "process_cpu_usage{i=\"" + i + "\"} 1\n")
                .collect(Collectors.joining())));
        list(server);
        awaitProblem("no memory for its series");

        server.answer = PAGE;
        awaitLoad(server);
    }

    @Test
    void aPageOfAnotherKindIsNotQuoted() {
        StubServer server = serve(Answer.text("{\"secret\": 1}"));
        list(server);
        awaitProblem("it is not in Prometheus's format");
        assertThat(subscription.status().orElseThrow().toString()).doesNotContain("secret");

        server.answer = Answer.text("queue_depth 3\n");
        awaitProblem("none of the metrics that are recognised");
        assertThat(heard).isEmpty();
    }

    @Test
    void aCounterThatFallsIsARestartAndOneThatKeepsFallingIsSeveralProcesses() {
        AtomicInteger seconds = new AtomicInteger(1_000_000);
        StubServer server =
                serve((request, response) -> Answer.text("process_cpu_seconds_total " + seconds.incrementAndGet())
                        .apply(request, response));
        list(server);
        awaitLoad(server);

        seconds.set(0);
        soon().until(() -> heard.stream().anyMatch(Measurement::restarted));

        server.answer = (request, response) -> Answer.text("process_cpu_seconds_total " + seconds.incrementAndGet() % 2)
                .apply(request, response);
        awaitProblem("several processes");
    }

    @Test
    void aPodsCpuIsDividedByItsOwnCores() {
        AtomicInteger page = new AtomicInteger();
        StubServer server = serve((request, response) -> {
            int second = page.incrementAndGet();
            return Answer.text("process_cpu_seconds_total " + second + " " + second * 1000)
                    .apply(request, response);
        });
        update(List.of(server.listed().withCores(4)));

        awaitLoad(server);
        assertThat(heard.get(0).load().cpu()).isEqualTo(0.25);
    }

    @Test
    void aPortMayBeNamedAndItsPageIsCreditedToTheEndpoint() {
        StubServer endpoint = serve(Answer.NEVER);
        StubServer page = serve(PAGE);
        settings = Records.with(settings, "port", Optional.of("metrics"));
        list(endpoint);
        awaitProblem("it has no port named metrics");

        update(List.of(Records.with(
                endpoint.listed(), "ports", Map.of("metrics", page.address().port()))));
        awaitLoad(endpoint);
        assertThat(subscription.status().orElseThrow().remedy()).isEmpty();
        assertThat(endpoint.asked).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"AUTO", "HTTP2"})
    void underTheClustersTlsTheCertificateMustHaveItsName(ClusterSettings.Protocol protocol) throws IOException {
        Path certificate = folder.resolve("cart.pem");
        Path key = folder.resolve("cart.key");
        new Authority(folder.resolve("ca.pem")).issue("cart", certificate, key, "cart.internal");
        GenericSslContextSpec<?> tls = Http2SslContextSpec.forServer(certificate.toFile(), key.toFile());
        StubServer server = serve(
                (request, response) -> request.uri().equals("/metrics/")
                        ? PAGE.apply(request, response)
                        : response.sendRedirect(
                                "https://" + request.requestHeaders().get("Host") + "/metrics/"),
                http -> http.protocol(HttpProtocol.H2, HttpProtocol.HTTP11).secure(spec -> spec.sslContext(tls)));
        cluster = Records.with(cluster, "protocol", protocol);

        for (String name : List.of("other.internal", "cart.internal")) {
            cluster = Records.with(
                    cluster,
                    "tls",
                    Optional.of(new ClusterSettings.Tls(name, "unread", Optional.empty(), Optional.empty(), "")));
            assertThat(server.asked).isEmpty();
            list(server);
            if (name.startsWith("other")) {
                awaitProblem("TLS failed");
            }
        }
        awaitLoad(server);
    }

    @Test
    void aServerThatSpeaksOnlyHttp2IsReadInIt() {
        StubServer server = serve(PAGE, http -> http.protocol(HttpProtocol.H2C));
        cluster = Records.with(cluster, "protocol", ClusterSettings.Protocol.HTTP2);
        list(server);

        awaitLoad(server);
        assertThat(server.asked).containsOnly("/metrics");
    }

    private StubServer serve(Answer answer) {
        return serve(answer, UnaryOperator.identity());
    }

    private StubServer serve(Answer answer, UnaryOperator<HttpServer> options) {
        StubServer server = new StubServer(answer, options);
        servers.add(server);
        return server;
    }

    private void list(StubServer... listed) {
        update(Stream.of(listed).map(StubServer::listed).toList());
    }

    private void update(List<DiscoveredEndpoint> listed) {
        ServiceConfig config = ServiceConfig.defaults("cart").withDiscovery(new Discovery.Fixed(List.of()));
        config = Records.with(config, "interval", Duration.ofMillis(100));
        config = Records.with(config, "clients", Records.with(config.clients(), "cluster", cluster));
        subscription.update(Records.with(config, "scrape", Optional.of(settings)), listed);
    }

    private void awaitLoad(StubServer server) {
        soon().untilAsserted(() -> assertThat(heard)
                .as("%s", subscription.status())
                .anyMatch(measurement -> measurement.address().equals(server.address())
                        && measurement.load().cpu() != null));
    }

    private void awaitProblem(String words) {
        soon().untilAsserted(() -> assertThat(subscription.status()).hasValueSatisfying(status -> {
            assertThat(status.detail()).contains(words);
            assertThat(status.remedy()).isNotEmpty();
        }));
    }

    private double pages(String result) {
        return meters.counter("evenkeel.scrape.pages", "result", result).count();
    }

    private static ConditionFactory soon() {
        return await().atMost(Duration.ofSeconds(20)).pollInterval(Duration.ofMillis(20));
    }
}
