package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.SelfSigned;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The keys under {@code cluster:}, each judged by what a real client then does. */
@ExtendWith(LabExtension.class)
class ClusterSettingsIT {
    private static final String NO_EJECTION = "outlier_detection: {enabled: false}";

    /** One test, so that each kind of client is started once. */
    @ParameterizedTest
    @EnumSource
    void retriesTimeoutsAndOutlierDetectionTakeEffect(ClientKind kind, Lab lab, Server serve) {
        FixedService retried = FixedService.of(lab, serve, GRPC, 2);
        FixedService timed = FixedService.of(lab, serve, GRPC, 1);
        FixedService guarded = FixedService.of(lab, serve, GRPC, 4);
        FixedService halfHung = FixedService.of(lab, serve, GRPC, 2);
        halfHung.publish(
                "cluster: {timeout: 200ms, outlier_detection: {interval: 2s, ejection_time: 10m, consecutive_failures: 2}}",
                1,
                1);
        retried.publish("cluster: {" + NO_EJECTION + "}", 1, 9);
        timed.publish("cluster: {timeout: 200ms}", 1);
        guarded.publish("cluster: {outlier_detection: {interval: 2s, ejection_time: 10m}}", 1, 1, 1, 1);
        Client client = kind.start(lab, serve.xds());

        Backend flaky = retried.backends().get(0);
        flaky.setFailing(true);
        Lab.await("a failure, without retries")
                .until(() ->
                        client.send(retried.name(), 100).failures().toString().contains("failing"));
        retried.publish("cluster: {retries: {attempts: 4, on: unavailable}, " + NO_EJECTION + "}", 1, 9);
        Lab.await("retries to hide failures").until(() -> {
            long before = flaky.calls();
            return client.send(retried.name(), 100).failures().isEmpty() && flaky.calls() > before + 3;
        });

        Backend stalled = timed.backends().get(0);
        stalled.stall();
        Lab.await("a call that the timeout ends").until(() -> {
            Stopwatch call = Stopwatch.createStarted();
            assertThat(client.call(timed.name(), Lab.PATIENCE)).isInstanceOf(Answer.Failed.class);
            assertThat(call.elapsed()).isBetween(Duration.ofMillis(150), Lab.PATIENCE.dividedBy(2));
            return stalled.calls() > 0;
        });

        if (kind == ClientKind.JAVA) {
            return; // It is sent no outlier detection.
        }
        client.awaitReaching(guarded.name(), guarded.backends());
        Backend broken = guarded.backends().get(0);
        broken.setFailing(true);
        Lab.await("an ejection").pollInterval(Duration.ofMillis(1)).until(() -> {
            long before = broken.calls();
            IntStream.range(0, 200).forEach(i -> client.call(guarded.name()));
            return broken.calls() == before;
        });
        assertThat(client.send(guarded.name(), 100).failures()).isEmpty();

        // A caller that waits for each answer gives the hung one too few calls for any statistics.
        client.awaitReaching(halfHung.name(), halfHung.backends());
        halfHung.backends().get(0).stall();
        Lab.await("the hung one's ejection")
                .pollInterval(Duration.ofMillis(1))
                .until(() -> client.send(halfHung.name(), 50).failures().isEmpty());
    }

    /** grpc-java counts calls in flight only for a cluster with load reporting (LRS), so it never reaches the limit. */
    @ParameterizedTest
    @CsvSource({"ENVOY, weighted", "LIBRARY, weighted", "LIBRARY, p2c"})
    void aCallPastTheCircuitBreakerIsRefused(ClientKind kind, String picker, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 1);
        service.publish("cluster: {circuit_breakers: {max_requests: 1}}\npicker: " + picker, 1);
        Client client = kind.start(lab, serve.xds());
        Backend backend = service.backends().get(0);
        backend.stall();
        var first = CompletableFuture.supplyAsync(
                () -> client.call(service.name(), Lab.PATIENCE), task -> new Thread(task).start());
        Lab.await("the first call to arrive").until(() -> backend.calls() == 1);

        assertThat(client.call(service.name()).toString()).contains("UNAVAILABLE");

        backend.resume();
        assertThat(first.join()).isInstanceOf(Answer.Served.class);
        assertThat(backend.calls()).isEqualTo(1);
        client.awaitReaching(service.name(), service.backends());
    }

    @ParameterizedTest
    @EnumSource(names = "LIBRARY", mode = EnumSource.Mode.EXCLUDE)
    void mutualTlsReachesAnEndpointOfTheRightNameAlone(ClientKind kind, Lab lab, Server serve) throws IOException {
        SelfSigned files = SelfSigned.naming(lab, "DNS:cart.test");
        List<Backend> backends = List.of(Backend.start(lab, files.server()));
        String tls = "cluster: {tls: {server_name: %s, ca_file: '%s', cert_file: '%2$s', key_file: '%3$s'}}";
        FixedService right = new FixedService(serve, "tls-" + kind, backends);
        FixedService wrong = new FixedService(serve, "impostor-" + kind, backends);
        right.publish(tls.formatted("cart.test", files.certificate(), files.key()), 1);
        wrong.publish(tls.formatted("bank.test", files.certificate(), files.key()), 1);

        Client client = kind == ClientKind.ENVOY
                ? kind.start(lab, serve.xds(), "--services=" + right.name() + "," + wrong.name())
                : kind.start(
                        lab,
                        serve.xds(),
                        "--backend-ca=" + files.certificate(),
                        "--backend-cert=" + files.certificate(),
                        "--backend-key=" + files.key());

        assertThat(client.call(right.name()))
                .isEqualTo(new Answer.Served(backends.get(0).address()));
        assertThat(client.call(wrong.name()).toString()).contains("Failed").doesNotContain("DEADLINE");
        assertThat(backends.get(0).calls()).isEqualTo(1);
    }

    @Test
    void envoySpeaksTheProtocolOfTheFileAndClosesIdleConnections(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 1);
        service.publish("cluster: {protocol: http2, idle_timeout: 100ms, connect_timeout: 1m}", 1);
        Envoy envoy = Envoy.start(lab, serve.xds(), "--services=" + service.name());
        String cluster = "cluster." + service.name();

        // A gRPC server has no use for a GET, but it must be spoken to in HTTP/2 to say so.
        assertThat(envoy.client(HTTP1).call(service.name()).toString()).contains("415");

        assertThat(envoy.stat(cluster + ".upstream_cx_http1_total")).isZero();
        Lab.await("the connection to idle").until(() -> envoy.stat(cluster + ".upstream_cx_idle_timeout") > 0);
        assertThat(envoy.admin("/config_dump?resource=dynamic_active_clusters").findValuesAsText("connect_timeout"))
                .containsExactly("60s");
    }
}
