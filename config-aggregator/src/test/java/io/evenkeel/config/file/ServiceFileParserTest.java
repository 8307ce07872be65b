package io.evenkeel.config.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.ClusterSettings.RetryOn;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Metric;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.db.settings.ConfigJson;
import io.evenkeel.testkit.Records;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServiceFileParserTest {
    static final ServiceFileParser PARSER =
            new ServiceFileParser(Set.of("pid", "capacity", "round_robin", "static"), (field, query) -> {});

    static final String CLEAN = """
            service: checkout
            endpoints:
              - address: 10.0.0.1:8080
                zone: zürich
                weight: 2
                labels: {shard: "3"}
              - address: db.internal:8080
                zone: zürich
            strategy: {pid: 30, round_robin: 70}
            metrics: [cpu, gpu]
            interval: 90s
            expire_after: 10m
            picker: p2c
            """;

    static final String ROUTED = """
            kubernetes: {namespace: shop, port: 8080}
            strategy: round_robin
            orca: {inflight: calls, inflight_scale: 1000, gpu: card}
            subset: 20
            zone_affinity: yes
            datacenters:
              east: {east: 80, west: 20%}
            cluster:
              protocol: http2
              connect_timeout: 1s
              timeout: 2s
              idle_timeout: 3s
              tls: {server_name: cart.internal, ca_file: /ca, cert_file: /cert, key_file: /key, grpc_provider: mesh}
              retries: {attempts: 2, on: [5xx, deadline-exceeded]}
              circuit_breakers: {max_connections: 1, max_pending_requests: 2, max_requests: 3, max_retries: 4}
              outlier_detection:
                enabled: false
                interval: 4s
                ejection_time: 5s
                max_ejection_percent: 6%
                consecutive_failures: 7
                failure_percent: 8
            """;

    @Test
    void readsTheKeysForRouting() {
        ServiceConfig config = config(ROUTED);
        assertThat(config.discovery()).isEqualTo(new Discovery.Kubernetes("shop", "cart", "8080"));
        assertThat(config.orca()).contains(new OrcaSettings(Optional.of("calls"), 1000, Optional.of("card")));
        ClusterSettings cluster = new ClusterSettings(
                ClusterSettings.Protocol.HTTP2,
                Duration.ofSeconds(1),
                Optional.of(Duration.ofSeconds(2)),
                Optional.of(Duration.ofSeconds(3)),
                Optional.of(new ClusterSettings.Tls(
                        "cart.internal", "/ca", Optional.of("/cert"), Optional.of("/key"), "mesh")),
                Optional.of(new ClusterSettings.Retries(2, Set.of(RetryOn.ANY_5XX, RetryOn.DEADLINE_EXCEEDED))),
                new ClusterSettings.CircuitBreakers(1, 2, 3, 4),
                new ClusterSettings.OutlierDetection(
                        false, Duration.ofSeconds(4), Duration.ofSeconds(5), 6, OptionalInt.empty(), 7, 8));
        assertThat(config.clients())
                .isEqualTo(new ClientSettings(
                        ClientSettings.Picker.WEIGHTED,
                        OptionalInt.of(20),
                        true,
                        Map.of("east", Map.of("east", 80.0, "west", 20.0)),
                        true,
                        cluster));
        assertThat(ConfigJson.readClients(ConfigJson.write(config.clients()))).isEqualTo(config.clients());
    }

    @Test
    void aScrapedServiceIsLevelledOnWhatItsPagesGiveUnlessItSaysOtherwise() {
        assertThat(config("endpoints: []\nscrape: true").metrics())
                .containsExactlyInAnyOrder(Metric.CPU, Metric.INFLIGHT, Metric.UTILIZATION);
        assertThat(config("endpoints: []\nscrape: {gpu: busy}").metrics()).contains(Metric.GPU);
        assertThat(parse("endpoints: []\nscrape: {gpu: busy}\nmetrics: cpu").unread())
                .extracting(UnreadKey::field)
                .containsExactly("scrape.gpu");
    }

    @Test
    void aLongIntervalLengthensTheDefaultExpiry() {
        assertThat(config("interval: 10s").expireAfter()).hasSeconds(60);
        assertThat(config("interval: 2m").expireAfter()).hasMinutes(6);
        assertThat(config("{interval: 2m, expire_after: 30s}").expireAfter()).hasSeconds(30);
    }

    @Test
    void readsTheKeysForBalancing() {
        assertThat(config(CLEAN))
                .isEqualTo(new ServiceConfig(
                        "checkout",
                        new Discovery.Fixed(List.of(
                                new Listing(new HostPort("10.0.0.1", 8080), "zürich", 2, Map.of("shard", "3")),
                                new Listing(new HostPort("db.internal", 8080), "zürich", 1, Map.of()))),
                        Map.of("pid", 30.0, "round_robin", 70.0),
                        Set.of(Metric.CPU, Metric.GPU),
                        Duration.ofSeconds(90),
                        Duration.ofMinutes(10),
                        Duration.ofSeconds(12 * 90),
                        Records.with(ClientSettings.DEFAULTS, "picker", ClientSettings.Picker.P2C)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "# nothing yet\n",
                "{}",
                "---\n...\n",
                "service:\nendpoints:\nstrategy: ~\nmetrics: []\ninterval: null\npicker: ''\n"
            })
    void aFileThatSaysNothingGivesTheDefaultsUnderItsOwnName(String text) {
        assertThat(config(text)).isEqualTo(ServiceConfig.defaults("cart"));
    }

    static Stream<String> otherSpellings() {
        return Stream.of(
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                CLEAN.replace("\n", " \t\n\t\n"),
                CLEAN.replace("\n", "\t# why\n\t# and why not\n"),
                CLEAN.replace(": ", ":\t"),
                "%YAML 1.1\n---\n" + CLEAN + "...\n",
                "---\n# header\n---\n" + CLEAN + "---\n",
                CLEAN.replace("weight: 2", "weight: '2.0'").replace("\"3\"", "3"),
                CLEAN.replace("\"3\"", "!!str 3"),
                CLEAN.replace("pid: 30, round_robin: 70", "PID: 30%, Round-Robin: '70 %'"),
                CLEAN.replace("p2c", "P2C").replace("cpu, gpu", "GPU, Cpu"),
                CLEAN.replace("90s", "1m 30s").replace("10m", "PT10M"),
                CLEAN.replace("90s", "1.5 Minutes").replace("db.internal", "DB.Internal"),
                CLEAN.replace("  - address: 10", "  - &first\n    address: 10")
                        .replace("8080\n    zone: zürich\nstr", "8080\n    <<: [{weight: 1, labels: }, *first]\nstr"),
                """
                {
                \t"service": "checkout", "picker":"p2c",
                \t"endpoints": [
                \t\t{"address": "10.0.0.1:8080", "zone": "z\\u00fcrich", "weight": 2, "labels": {"shard": "3"}},
                \t\t{"address": "db.internal:8080", "zone": "zürich"}
                \t],
                \t"strategy": {"pid": 30, "round_robin": 70}, "metrics": ["cpu", "gpu"],
                \t"interval": "90s", "expire_after": "600000ms"
                }
                """);
    }

    @ParameterizedTest
    @MethodSource("otherSpellings")
    void aFileAsPeopleTypeItReadsLikeTheCleanOne(String text) {
        assertThat(config(text)).isEqualTo(config(CLEAN));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void everyUnicodeEncodingReadsAlikeWithItsMark(String encoding) {
        byte[] content = ("\uFEFF" + CLEAN).getBytes(Charset.forName(encoding));
        assertThat(PARSER.parse("cart.yaml", content).config()).isEqualTo(config(CLEAN));
    }

    @ParameterizedTest
    @CsvSource({"ISO-8859-1, # café", "ISO-8859-1, service: café", "UTF-16LE, picker: p2c", "UTF-16BE, picker: p2c"})
    void anyOtherEncodingIsNamedAsTheCause(String encoding, String text) {
        ServiceFile file = PARSER.parse("cart.yaml", text.getBytes(Charset.forName(encoding)));
        assertThat(file.blank()).isFalse();
        assertThat(file.problems())
                .singleElement()
                .extracting(Problem::expected)
                .asString()
                .contains("saved as UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"no", "true", "01", "1.10", "0x1F", "1e3", "2024-01-01"})
    void zonesAndLabelsStayAsWritten(String text) {
        assertThat(config("endpoints: [{address: 'a:1', zone: X, labels: {X: X}}]".replace("X", text))
                        .discovery())
                .isEqualTo(
                        new Discovery.Fixed(List.of(new Listing(new HostPort("a", 1), text, 1, Map.of(text, text)))));
    }

    @Test
    void sharesRoundedToATenthStillMakeAWhole() {
        assertThat(config("strategy: {pid: 33.3, static: 33.3, capacity: 33.3}")
                        .strategy()
                        .values())
                .allSatisfy(share -> assertThat(share).isBetween(33.3333, 33.3334));
    }

    @Test
    void reportsEveryMistakeAtOnce() {
        assertThat(parse("""
                        stratgey: pid
                        endpoints:
                          - address: 10.0.0.1
                            wieght: 2
                          - {address: "10.0.0.2:80", weight: 0}
                          - 10.0.0.2:80
                        interval: 5
                        metrics: [cpu, inflite]
                        interval: 6s
                        """).problems())
                .extracting(Problem::line, Problem::field, Problem::value, Problem::suggestion)
                .containsExactly(
                        tuple(1, "", "stratgey", "strategy"),
                        tuple(3, "endpoints[0].address", "10.0.0.1", null),
                        tuple(4, "endpoints[0]", "wieght", "weight"),
                        tuple(5, "endpoints[1].weight", "0", null),
                        tuple(6, "endpoints[2]", "10.0.0.2:80", null),
                        tuple(7, "interval", "5", "5s"),
                        tuple(8, "metrics[1]", "inflite", "inflight"),
                        tuple(9, "", "interval", null));
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("endpoints:\n\t- address: a:1\n", 2, "not tabs"),
                arguments("endpoints:\n  - address: a:1\n\tzone: b\n", 3, "not tabs"),
                arguments("picker: p2c\n<<<<<<< HEAD\ninterval: 1s\n=======\n>>>>>>> b\n", 2, "merge conflict"),
                arguments("endpoints:\n  - address: [::1]:80\n", 2, "quotes around an IPv6"),
                arguments("interval:5s\npicker: p2c\n", 1, "space after the colon"),
                arguments("```yaml\npicker: p2c\n```\n", 1, "Markdown fence"),
                arguments("interval:5s\n", 1, "space after each colon"),
                arguments("endpoints:\n  - address: a:1\n    zone: \u201Ca\u201D\n", 3, "curly"),
                arguments("endpoints:\n\u00A0\u00A0- address: a:1\n", 2, "non-breaking"),
                arguments("picker: p2c\n---\npicker: p2c\n", 2, "one document"),
                arguments("interval: 5s\n  subset: 3\n", 2, "the indentation of the keys beside it"),
                arguments("metrics: cpu, gpu\n", 1, "did you mean \"[cpu, gpu]\""),
                arguments("metrics: [cpu,\n", 1, "valid YAML"),
                arguments("picker: p2c\n\0\0\0\0", 2, "control characters"),
                arguments("interval: !env X\n", 1, "no tag"),
                arguments("interval: {{ interval }}\n", 1, "template"),
                arguments("endpoints: &a [*a]\n", 1, "defined above"),
                arguments("strategy: {pid: 0.3, round_robin: 0.7}\n", 1, "\"a total of 1\", expected percentages"),
                arguments("strategy: {pid: 50, PID: 50}\n", 1, "each name once"),
                arguments("strategy: {pid: 100, static: }\n", 1, "a percentage"),
                arguments("endpoints: [{address: 'a:1', weight: '1,5'}]\n", 1, "a number"),
                arguments("endpoints: [{address: 'a:1', weight: .nan}]\n", 1, "a number"),
                arguments("endpoints: ['0.0.0.0:80']\n", 1, "clients can dial"),
                arguments("endpoints: ['db:0']\n", 1, "a port from 1"),
                arguments("endpoints:\n  - zone: a\n", 2, "an address"),
                arguments("endpoints:\n  address: a:1\n", 1, "a list"),
                arguments("interval: 0s\n", 1, "from 10ms to 1h"),
                arguments("endpoints: ['a:1']\nkubernetes: {}\n", 2, "either endpoints or kubernetes"),
                arguments("service: a_b\nkubernetes: {port: grpc}\n", 2, "allows none called a_b"),
                arguments("datacenters:\n  east: {east: 80, west: 30}\n", 2, "a total of 110"),
                arguments("split:\n  label: version\n  percent: {v2: 60, v3: 50}\n", 3, "a total of 110"),
                arguments("split: {percent: {v2: 5}}\n", 1, "the label that tells the sides apart"),
                arguments("overflow:\n  to: [west]\n  above: 80\n", 3, "0.95"),
                arguments("overflow: {to: [west, west]}\n", 1, "each datacenter once"),
                arguments("metrics: [inflight]\noverflow: {to: west}\n", 2, "to compare with the mark"),
                arguments("cluster:\n  tls: {server_name: a, ca_file: b, key_file: c}\n", 2, "together"),
                arguments("orca: true\n", 1, "which servers to ask"),
                arguments("scrape: true\n", 1, "which servers to ask"),
                arguments("endpoints: []\nscrape: {port: metrics}\n", 2, "a whole number"),
                arguments("endpoints: []\nscrape: {path: 'http://a/metrics'}\n", 2, "the host is the endpoint's"),
                arguments("endpoints: []\nscrape: {path: \"/a\\r\\nHost: b\"}\n", 2, "a path that starts"),
                arguments("endpoints: []\nscrape: /metrics\n", 2, "{port: 9090, path: /metrics}"),
                arguments("endpoints: []\nhealth_check: /healthz\n", 2, "{http: /healthz"),
                arguments("endpoints: []\nhealth_check: {grpc: true}\n", 2, "for the whole server"),
                arguments("endpoints: []\nhealth_check: {grpc: 9090}\n", 2, "the port has a key of its own"),
                arguments("health_check: tcp\n", 1, "which servers to probe"),
                arguments("kubernetes: {}\nhealth_check: tcp\n", 2, "readinessProbe"),
                arguments("endpoints: []\nhealth_check: {http: /, grpc: a}\n", 2, "one of http, grpc and tcp"),
                arguments("kubernetes: {}\norca: {inflight_scale: 100}\n", 2, "the name of the metric"),
                arguments("service: a/b\n", 1, "letters, digits"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeIsRefusedWithItsLineAndCause(String text, int line, String cause) {
        ServiceFile file = parse(text);
        assertThat(file.config()).isNull();
        assertThat(file.problems().get(0).describe("f"))
                .startsWith("f:" + line + ":")
                .contains(cause);
    }

    static Stream<Arguments> excesses() {
        StringBuilder laughs = new StringBuilder("a0: &a0 [x, x]\n");
        for (int i = 1; i < 60; i++) {
            laughs.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
        }
        return Stream.of(
                arguments("at most 8 MiB", "#".repeat(Document.MAX_BYTES + 1)),
                arguments("at most 32 levels", "[".repeat(100_000)),
                arguments("at most 16 MiB in all", laughs.toString()),
                arguments("at most 50000", "endpoints: [" + "a,".repeat(50_001) + "]"),
                arguments("900 more errors", "metrics: [" + "x,".repeat(1000) + "]"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("excesses")
    void aFilePastALimitIsToldWhich(String limit, String text) {
        assertThat(parse(text).problems())
                .last()
                .extracting(Problem::message)
                .asString()
                .contains(limit);
    }

    @Test
    void aBrokenFileClaimsAServiceOnlyByNamingIt() {
        assertThat(parse("service: checkout\ninterval: soon").service()).isEqualTo("checkout");
        assertThat(parse("servcie: checkout").service()).isNull();
        assertThat(parse("service: [").service()).isNull();
    }

    @Test
    void aFileWhoseNameIsNoServiceNameMustNameItsService() {
        assertThat(PARSER.parse("cart copy.yaml", new byte[0]).problems().get(0).message())
                .contains("cart copy", "rename the file");
    }

    static ServiceFile parse(String text) {
        return PARSER.parse("shop/cart.yaml", text.getBytes(UTF_8));
    }

    static ServiceConfig config(String text) {
        ServiceFile file = parse(text);
        assertThat(file.problems()).isEmpty();
        return file.config();
    }
}
