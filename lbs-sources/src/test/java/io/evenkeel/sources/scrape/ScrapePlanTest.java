package io.evenkeel.sources.scrape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.Load;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.Scrape;
import io.evenkeel.testkit.Records;
import io.micrometer.core.instrument.LongTaskTimer;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In these pages, a value such as {@code +3} is a counter that rises by that much each second. */
class ScrapePlanTest {
    private static final Pattern RISE = Pattern.compile("\\+([0-9.]+)$", Pattern.MULTILINE);

    private static final String GO = """
            go_sched_gomaxprocs_threads 4
            process_cpu_seconds_total +2
            """;

    private static final String VLLM = """
            process_cpu_seconds_total +0.5
            vllm:num_requests_running{engine="0",model_name="m"} 7.0
            vllm:num_requests_running{engine="1",model_name="m"} 2.0
            vllm:num_requests_waiting{engine="0",model_name="m"} 3.0
            vllm:num_requests_waiting_by_reason{engine="0",model_name="m",reason="capacity"} 3.0
            vllm:kv_cache_usage_perc{engine="0",model_name="m"} 0.75
            vllm:kv_cache_usage_perc{engine="1",model_name="m"} 0.5
            http_requests_total{handler="/v1/completions",method="POST",status="2xx"} +4
            http_requests_total{handler="/v1/completions",method="POST",status="5xx"} +1
            """;

    private ServiceConfig config = Records.with(
            ServiceConfig.defaults("cart").withDiscovery(new Discovery.Fixed(List.of())),
            "scrape",
            Optional.of(ScrapeSettings.DEFAULTS));

    @Test
    void cpuIsDividedByTheCoresThatTheRuntimeUsesExceptInAPodWhichMayNotHaveThem() throws IOException {
        assertThat(load(GO).cpu()).isEqualTo(0.5);
        assertThat(load("process_cpu_seconds_total +0.25").cpu()).isEqualTo(0.25);

        config = config.withDiscovery(new Discovery.OptedIn());
        assertThat(load(GO).cpu()).isEqualTo(2);
    }

    @Test
    void aFleetThatUsesSeveralCoresEachDoesNotPassForSaturated() {
        AssumedCores cores = new AssumedCores();
        cores.observe(List.of(1.02, 1.05, 6.0));
        assertThat(cores.get()).isOne();

        cores.observe(List.of(2.0, 2.5, 3.0));
        cores.observe(List.of(0.1, 0.1, 0.1));
        assertThat(cores.get()).isEqualTo(4);
    }

    @Test
    void allEndpointsAreMeasuredInTheWayThatMostOfThemOffer() throws IOException {
        ScrapePlan plan = new ScrapePlan(config);
        BitSet upgraded = plan.offers(read(plan, GO, null));
        Scrape old = read(plan, "process_cpu_seconds_total 5", null);

        assertThat(plan.choose(List.of(upgraded, plan.offers(old))))
                .extracting(Recipe::description)
                .containsExactly("cpu from process_cpu_seconds_total");
        assertThat(plan.choose(List.of(upgraded, upgraded, plan.offers(old))))
                .singleElement()
                .satisfies(recipe ->
                        assertThat(recipe.lack(old)).contains("the page has no metric go_sched_gomaxprocs_threads"));
    }

    @Test
    void vllmIsMeasuredByItsCacheAndItsQueueAndNotByItsFrontEndsCpu() throws IOException {
        Load expected = new Load(null, null, 0.75, 12.0, 5.0, 1.0);

        assertThat(load(VLLM)).isEqualTo(expected);
        assertThat(load(VLLM.replace("kv_cache", "gpu_cache").replace("vllm:", "vllm_")))
                .isEqualTo(expected);
    }

    @Test
    void sglangsRequestsAreNotCountedAgainByPriority() throws IOException {
        assertThat(load("""
                sglang:num_running_reqs{model_name="m",priority="",tp_rank="0"} 6.0
                sglang:num_running_reqs{model_name="m",priority="1",tp_rank="0"} 6.0
                sglang:num_queue_reqs{model_name="m",priority="",tp_rank="0"} 2.0
                sglang:token_usage{model_name="m",priority="",tp_rank="0"} 0.25
                sglang:http_responses_total{endpoint="/generate",method="POST",status_code="200"} +3
                sglang:http_responses_total{endpoint="/health_generate",method="GET",status_code="503"} +1
                """)).isEqualTo(new Load(null, null, 0.25, 8.0, 3.0, 0.0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void micrometersOwnPageGivesEveryFigure(boolean histogram) throws IOException {
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new ProcessorMetrics().bindTo(meters);
        LongTaskTimer active = LongTaskTimer.builder("http.server.requests.active")
                .publishPercentileHistogram(histogram)
                .register(meters);
        IntStream.range(0, 4).forEach(request -> active.start());
        Runnable traffic = () -> List.of("/cart 200", "/cart 404", "/cart 500", "/actuator/prometheus 200")
                .forEach(request -> meters.timer(
                                "http.server.requests",
                                "uri",
                                request.replaceFirst(" .*", ""),
                                "status",
                                request.replaceFirst(".* ", ""))
                        .record(Duration.ZERO));
        ScrapePlan plan = new ScrapePlan(config);
        traffic.run();
        Scrape first = read(plan, meters.scrape(), null);
        traffic.run();

        Load load = load(plan, read(plan, meters.scrape(), first));

        assertThat(List.of(load.inflight(), load.rps(), load.eps())).containsExactly(3.0, 3.0, 1.0);
        assertThat(load.cpu()).isNotNull();
        assertThat(plan.choose(List.of(plan.offers(first))).get(0).description())
                .contains("process_cpu_time_ns_total");
    }

    @Test
    void probesAndScrapesAreNoTrafficAndOnlyTheServersOwnFailuresAreErrors() throws IOException {
        config = Records.with(
                config,
                "healthCheck",
                Optional.of(Records.with(HealthCheckSettings.DEFAULTS, "http", Optional.of("/up?deep"))));

        assertThat(load("""
                http_request_duration_seconds_count{path="/healthcare",status_code="200"} +8
                http_request_duration_seconds_count{path="/",status_code="404"} +4
                http_request_duration_seconds_count{path="/",status_code="429"} +2
                http_request_duration_seconds_count{path="/",status_code="503"} +1
                http_request_duration_seconds_count{path="/metrics",status_code="200"} +100
                http_request_duration_seconds_count{path="/health/live",status_code="200"} +100
                http_request_duration_seconds_count{path="/up",status_code="500"} +100
                """)).isEqualTo(new Load(null, null, null, null, 15.0, 3.0));
        assertThat(load("""
                grpc_server_handled_total{grpc_code="NotFound",grpc_service="shop.Cart"} +2
                grpc_server_handled_total{grpc_code="Unavailable",grpc_service="shop.Cart"} +1
                grpc_server_handled_total{grpc_code="OK",grpc_service="grpc.health.v1.Health"} +100
                """)).isEqualTo(new Load(null, null, null, null, 3.0, 1.0));
    }

    @Test
    void requestsWithoutAStatusAreNotTakenForSuccesses() throws IOException {
        assertThat(load("http_requests_total{method=\"GET\"} +5")).isEqualTo(Load.NONE);
    }

    @Test
    void aQueryReplacesItsOwnFigureAndAPresetLimitsTheRest() throws IOException {
        ScrapeSettings own =
                Records.with(ScrapeSettings.DEFAULTS, "inflight", Optional.of("vllm:num_requests_waiting"));
        config = Records.with(config, "scrape", Optional.of(own));
        assertThat(load(VLLM)).isEqualTo(new Load(null, null, 0.75, 3.0, 5.0, 1.0));

        config =
                Records.with(config, "scrape", Optional.of(Records.with(own, "preset", ScrapeSettings.Preset.PROCESS)));
        assertThat(load(VLLM)).isEqualTo(new Load(0.5, null, null, 3.0, 5.0, 1.0));

        config = Records.with(config, "scrape", Optional.of(Records.with(own, "preset", ScrapeSettings.Preset.NONE)));
        assertThat(load(VLLM)).isEqualTo(new Load(null, null, null, 3.0, null, null));
    }

    @Test
    void requestsInFlightAreAveragedOnlyBesideAFraction() throws IOException {
        ScrapePlan plan = new ScrapePlan(config);
        for (String cpu : List.of("", "process_cpu_usage 0.5\n")) {
            PageFigures figures = new PageFigures();
            Scrape busy = read(plan, cpu + "http_requests_in_flight 4", null);
            List<Recipe> recipes = plan.choose(List.of(plan.offers(busy)));
            figures.read(read(plan, cpu + "http_requests_in_flight 0", null), recipes, 1);

            assertThat(figures.read(busy, recipes, 1).inflight()).isEqualTo(cpu.isEmpty() ? 4 : 2);
        }
    }

    private Load load(String page) throws IOException {
        ScrapePlan plan = new ScrapePlan(config);
        Scrape first = read(plan, RISE.matcher(page).replaceAll("0"), null);
        return load(plan, read(plan, page, first));
    }

    private static Load load(ScrapePlan plan, Scrape page) {
        return new PageFigures().read(page, plan.choose(List.of(plan.offers(page))), 1);
    }

    private static Scrape read(ScrapePlan plan, String text, Scrape before) throws IOException {
        Scrape page = new Scrape(plan.queries(), before, before == null ? 0 : 1_000_000_000);
        PageParser.read(new ByteArrayInputStream(text.getBytes(UTF_8)), false, page);
        return page;
    }
}
