package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings.Hash;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.hash.KeyTable;
import io.evenkeel.api.hash.XxHash64;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.netty.http.client.HttpClient;

/** {@code affinity}, by a header, a cookie and the caller's address. Agreeing with one table, clients agree with each other. */
@ExtendWith(LabExtension.class)
class AffinityIT {
    /** Their lengths reach every branch of the hash. */
    private static final List<String> KEYS =
            IntStream.range(0, 200).mapToObj(i -> "k".repeat(i % 70) + i).toList();

    @ParameterizedTest
    @EnumSource(names = "JAVA", mode = EnumSource.Mode.EXCLUDE)
    void everyClientSendsAKeyWhereTheRingHasItAndACallWithNoKeyByWeight(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 4);
        service.publish("affinity: {header: X-Key, hash: ring}", 7, 11, 13, 17);
        Client client = kind.start(lab, serve.xds());

        assertThat(homes(client, service)).isEqualTo(expected(Hash.RING, service));

        service.publish("affinity: {header: x-key, hash: ring}", 1, 1, 8, 10);
        Lab.await("the new weights").until(() -> homes(client, service).equals(expected(Hash.RING, service)));
        assertThat(client.send(service.name(), 400).shares(service.backends()))
                .containsExactly(new double[] {5, 5, 40, 50}, within(13.0));

        if (kind != ClientKind.ENVOY) {
            service.publish("affinity: source_ip", 1, 1, 1, 1);
            Lab.await("the client to keep to one endpoint")
                    .until(() -> Stream.generate(() -> client.call(service.name()))
                                    .limit(40)
                                    .distinct()
                                    .count()
                            == 1);
        }
    }

    /** It spells addresses with a slash in front when it hashes them. */
    @Test
    void grpcJavaHasARingOfItsOwn(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish("affinity: {header: x-key, hash: ring}", 1, 3);

        List<String> homes = homes(ClientKind.JAVA.start(lab, serve.xds()), service);

        assertThat(homes).isEqualTo(homes(ClientKind.JAVA.start(lab, serve.xds()), service));
        assertThat(homes)
                .filteredOn(service.backends().get(0).address()::equals)
                .hasSizeBetween(22, 80);
    }

    @ParameterizedTest
    @EnumSource(names = {"ENVOY", "LIBRARY"})
    void underMaglevAnEndpointThatGoesTakesOnlyItsOwnKeys(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 5);
        service.publish("affinity: {header: x-key}", 7, 11, 13, 17, 12);
        Client client = kind.start(lab, serve.xds());
        List<String> before = homes(client, service);
        assertThat(before).isEqualTo(expected(Hash.MAGLEV, service));

        service.publish("affinity: {header: x-key}", 7, 11, 13, 17);

        Lab.await("the new endpoints").until(() -> homes(client, service).equals(expected(Hash.MAGLEV, service)));
        Lab.await("the metric")
                .untilAsserted(
                        () -> assertThat(serve.metric("evenkeel_keys_moved_total{service=\"" + service.name() + "\"}"))
                                .isCloseTo(12 / 60.0, within(0.015)));

        // A crash, which Evenkeel does not hear of.
        Backend dead = service.backends().get(3);
        dead.close();
        Lab.await("the keys of a dead endpoint to be served")
                .until(() -> KEYS.stream()
                        .allMatch(key -> client.callWithKey(service.name(), key) instanceof Answer.Served));
    }

    @Test
    void envoyPicksByACookieOrByTheCallersAddress(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 4);
        service.publish("affinity: {cookie: Session}", 1, 2, 3, 4);
        HostPort tcp = Ports.free();
        Envoy envoy = Envoy.start(lab, serve.xds(), "--tcp=" + service.name() + "=" + tcp);
        HttpClient http = HttpClient.newConnection()
                .host(envoy.address().host())
                .port(envoy.address().port())
                .headers(headers -> headers.set("Host", service.name()));
        Function<HttpClient, String> get = client ->
                client.get().uri("/").responseContent().aggregate().asString().block(Lab.PATIENCE);
        List<String> keys = KEYS.subList(0, 40);

        assertThat(keys.stream()
                        .map(key -> get.apply(http.headers(headers -> headers.set("Cookie", "a=b; Session=" + key)))))
                .isEqualTo(expected(Hash.MAGLEV, service, keys));

        service.publish("affinity: source_ip", 1, 2, 3, 4);
        List<String> callers =
                IntStream.range(1, 21).mapToObj(i -> "127.0.0." + i).toList();
        Lab.await("the caller's address to count")
                .untilAsserted(() -> assertThat(callers.stream()
                                .map(ip -> get.apply(http.bindAddress(() -> new InetSocketAddress(ip, 0)))))
                        .isEqualTo(expected(Hash.MAGLEV, service, callers)));
        assertThat(callers.stream()
                        .map(ip -> get.apply(http.port(tcp.port()).bindAddress(() -> new InetSocketAddress(ip, 0)))))
                .isEqualTo(expected(Hash.MAGLEV, service, callers));
    }

    @ParameterizedTest
    @EnumSource(names = {"ENVOY", "LIBRARY"})
    void aKeySpillsOnlyWhileItIsTooHotAndIsReported(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 4);
        service.publish("affinity: {header: x-key}\ninterval: 100ms", 1, 1, 1, 1);
        Client client = kind.start(lab, serve.xds());
        client.awaitReaching(service.name(), service.backends());
        service.backends().forEach(backend -> backend.setDelay(Duration.ofMillis(200)));
        ExecutorService callers = Executors.newCachedThreadPool();
        lab.own(callers::shutdownNow);
        String home = expected(Hash.MAGLEV, service, List.of("hot")).get(0);

        assertThat(burst(client, service, callers)).containsExactly(home);

        Repeater reports = lab.own(new Repeater(
                "reports",
                Duration.ofMillis(100),
                () -> serve.report(service.backends().stream()
                        .map(Backend::address)
                        .map(address -> Map.of(
                                "service",
                                service.name(),
                                "address",
                                address,
                                "cpu",
                                address.equals(home) ? 0.95 : 0.1,
                                "rps",
                                address.equals(home) ? 9000 : 500))
                        .toList())));

        Lab.await("the key to spill")
                .until(() -> burst(client, service, callers).size() > 1);
        Lab.await("the trouble")
                .untilAsserted(() -> assertThat(
                                Http.get(serve.http(), "/metrics").body())
                        .containsPattern("evenkeel_trouble\\{kind=\"hot_key\",service=\"" + service.name() + "\""));

        reports.close();
        lab.own(new Repeater(
                "reports",
                Duration.ofMillis(100),
                () -> serve.report(service.backends().stream()
                        .map(backend ->
                                Map.of("service", service.name(), "address", backend.address(), "cpu", 0.3, "rps", 500))
                        .toList())));
        Lab.await("the key to return")
                .until(() -> burst(client, service, callers).equals(Set.of(home)));
    }

    private static Set<String> burst(Client client, FixedService service, ExecutorService callers) {
        List<CompletableFuture<Answer>> answers = Stream.generate(
                        () -> CompletableFuture.supplyAsync(() -> client.callWithKey(service.name(), "hot"), callers))
                .limit(24)
                .toList();
        return answers.stream().map(answer -> backend(answer.join())).collect(Collectors.toSet());
    }

    private static List<String> homes(Client client, FixedService service) {
        return KEYS.stream()
                .map(key -> backend(client.callWithKey(service.name(), key)))
                .toList();
    }

    private static String backend(Answer answer) {
        assertThat(answer).isInstanceOf(Answer.Served.class);
        return ((Answer.Served) answer).backend();
    }

    private static List<String> expected(Hash hash, FixedService service) {
        return expected(hash, service, KEYS);
    }

    private static List<String> expected(Hash hash, FixedService service, List<String> keys) {
        Map<String, Integer> weights = service.server().weights(service.name());
        List<String> addresses = new ArrayList<>(weights.keySet());
        KeyTable table = KeyTable.of(
                hash,
                addresses.stream().map(Address::parse).toList(),
                addresses.stream().mapToInt(weights::get).toArray());
        return keys.stream()
                .map(key -> addresses.get(table.indexOf(XxHash64.of(key))))
                .toList();
    }
}
