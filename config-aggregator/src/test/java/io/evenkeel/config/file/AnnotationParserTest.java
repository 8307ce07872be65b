package io.evenkeel.config.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Limits;
import io.evenkeel.api.ServiceConfig;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AnnotationParserTest {
    private static final ServiceFileParser FILES = new ServiceFileParser(Set.of("pid", "static"), (field, query) -> {});

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "interval: 1s\npicker: p2c\nsubset: 5\nzone_affinity: yes",
                "scrape: {port: metrics, path: /stats}\norca: true",
                "cluster: {timeout: 2s, circuit_breakers: {max_requests: 10000}}"
            })
    void itMeansWhatAFileForThatServiceMeans(String text) {
        byte[] file = ("service: cart.shop\nkubernetes: {service: cart}\n" + text).getBytes(UTF_8);
        assertThat(parse(text).config())
                .isEqualTo(FILES.parse("file", file).config().withDiscovery(new ServiceConfig.Discovery.ByReport()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            service: till.bank | service: got "till.bank", expected no such key in an annotation, since the name
            endpoints: ['127.0.0.1:1'] | endpoints: got
            kubernetes: {namespace: bank} | kubernetes: got
            <<: {kubernetes: {namespace: bank}} | kubernetes: got
            datacenters: {east: {west: 100}} | datacenters: got
            health_check: tcp | health_check: got "tcp", expected no such key in an annotation, since Kubernetes probes
            cluster: {tls: {server_name: a, ca_file: /etc/a}} | cluster.tls: got
            interval: 10ms | interval: got "10ms", expected at least 1s
            cluster: {outlier_detection: {interval: 1ms}} | cluster.outlier_detection.interval: got "1ms"
            cluster: {circuit_breakers: {max_connections: 10001}} | cluster.circuit_breakers.max_connections: got "10001"
            stratgy: pid | got "stratgy", expected a known key (strategy, metrics, orca, scrape, interval,
            """)
    void whatReachesBeyondTheServiceIsRefusedAsAMistakeInAFileIs(String line, String message) {
        ServiceFile read = parse("picker: p2c\n" + line);
        assertThat(read.config()).isNull();
        assertThat(messages(read)).singleElement().asString().startsWith("settings:2: " + message);
    }

    @Test
    void aTextPastTheLimitIsNotRead() {
        assertThat(messages(parse("#".repeat(Limits.SETTINGS_ANNOTATION_BYTES))))
                .isEmpty();
        assertThat(messages(parse("#".repeat(Limits.SETTINGS_ANNOTATION_BYTES + 1))))
                .singleElement()
                .asString()
                .endsWith("at most 4 KiB");
    }

    private static ServiceFile parse(String text) {
        return new AnnotationParser(FILES).parse("settings", "cart.shop", text);
    }

    private static List<String> messages(ServiceFile read) {
        return read.problems().stream()
                .map(problem -> problem.describe(read.path()))
                .toList();
    }
}
