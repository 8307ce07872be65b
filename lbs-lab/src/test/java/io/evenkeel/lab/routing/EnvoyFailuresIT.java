package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Backend.Protocol;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Envoy's timeouts, retries and ejections do together when endpoints hang, fail or die. */
@ExtendWith(LabExtension.class)
class EnvoyFailuresIT {
    private static final String LONG_EJECTION = "outlier_detection: {ejection_time: 10m}";

    @ParameterizedTest
    @EnumSource
    void theTimeoutEndsTheWholeRequestAndEjectsAHungEndpoint(Protocol protocol, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, protocol, 1);
        service.publish("cluster: {timeout: 500ms, retries: {attempts: 4, on: [5xx, reset]}}", 1);
        Envoy envoy = start(lab, service);
        Client client = envoy.client(protocol);
        service.backends().get(0).stall();

        for (int call = 0; call < 3; call++) {
            assertThat(client.call(service.name()).toString()).contains(protocol == GRPC ? "DEADLINE_EXCEEDED" : "504");
        }

        assertThat(stat(envoy, service.name(), "upstream_rq_retry")).isZero();
        Lab.await("the ejection").until(() -> stat(envoy, service.name(), "outlier_detection.ejections_active") == 1);
    }

    @Test
    void theTimeoutSpansRetriesThatEachFailInTime(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 1);
        service.publish("cluster: {timeout: 1s, retries: {attempts: 4, on: 5xx}}", 1);
        Backend backend = service.backends().get(0);
        backend.setFailing(true);
        backend.setDelay(Duration.ofMillis(600));

        assertThat(start(lab, service).client(HTTP1).call(service.name()).toString())
                .contains("504");
        assertThat(backend.calls()).isLessThanOrEqualTo(2);
    }

    @Test
    void aFailedConnectionIsRetriedWhateverTheCausesListed(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish("cluster: {retries: {on: [unavailable]}, outlier_detection: {enabled: false}}", 1, 1);
        service.backends().get(0).close();

        assertThat(start(lab, service).client(GRPC).send(service.name(), 20).failures())
                .isEmpty();
    }

    @Test
    void ejectedEndpointsStayOutUpToTheLimitOfTheFile(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 5);
        service.publish("cluster: {outlier_detection: {max_ejection_percent: 80, ejection_time: 10m}}", 1, 1, 1, 1, 1);
        service.backends().subList(1, 5).forEach(backend -> backend.setFailing(true));

        Client client = start(lab, service).client(HTTP1);

        Lab.await("only the healthy one to be used")
                .until(() -> client.send(service.name(), 50).failures().isEmpty());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "retries: {on: unavailable}, "})
    void itLeavesADeadZoneWithoutFailingACall(String retries, Lab lab, Server serve) {
        String name = "dead-zone-" + retries.length();
        List<Backend> backends = Backend.fleet(lab, GRPC, 30);
        serve.configure(
                name,
                IntStream.range(0, 30)
                        .mapToObj(i -> "  - {address: '%s', zone: z%d}\n"
                                .formatted(backends.get(i).address(), i / 10))
                        .collect(Collectors.joining(
                                "",
                                "subset: 10\nzone_affinity: true\ncluster: {%s}\nendpoints:\n"
                                        .formatted(retries + LONG_EJECTION),
                                "")));
        Lab.await("the service").until(() -> serve.weights(name).size() == 30);
        Envoy envoy = Envoy.start(lab, serve.xds(), "--zone=z0", "--services=" + name);
        Client client = envoy.client(GRPC);

        backends.subList(0, 10).forEach(Backend::close);

        Lab.await("all six to be ejected").until(() -> {
            assertThat(client.send(name, 20).failures()).isEmpty();
            return stat(envoy, name, "outlier_detection.ejections_active") == 6;
        });
        Lab.await("no call to try the zone").until(() -> {
            long before = stat(envoy, name, "upstream_rq_retry");
            assertThat(client.send(name, 100).failures()).isEmpty();
            return stat(envoy, name, "upstream_rq_retry") == before;
        });
    }

    @Test
    void failuresEverywhereDoNotPutAllTrafficOnAFewEndpoints(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 10);
        service.publish("zone_affinity: true\ncluster: {%s}".formatted(LONG_EJECTION), 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
        Envoy envoy = start(lab, service);
        Client client = envoy.client(HTTP1);
        service.backends().forEach(backend -> backend.setFailing(true));
        Lab.await("most to be ejected").until(() -> {
            assertThat(client.send(service.name(), 40).failures()).isNotEmpty();
            return stat(envoy, service.name(), "outlier_detection.ejections_active") > 5;
        });

        service.backends().forEach(backend -> backend.setFailing(false));

        client.awaitReaching(service.name(), service.backends());
    }

    @Test
    void aLimitThatTheFileGivesHoldsUnderZoneAffinityToo(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish("zone_affinity: true\ncluster: {outlier_detection: {max_ejection_percent: 50}}", 1, 1);

        JsonNode clusters = start(lab, service).admin("/config_dump?resource=dynamic_active_clusters");

        assertThat(clusters.findValuesAsText("max_ejection_percent")).containsExactly("50");
    }

    private static Envoy start(Lab lab, FixedService service) {
        return Envoy.start(lab, service.server().xds(), "--services=" + service.name());
    }

    private static long stat(Envoy envoy, String service, String name) {
        return envoy.stat("cluster." + service + "." + name);
    }
}
