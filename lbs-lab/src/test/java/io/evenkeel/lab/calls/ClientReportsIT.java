package io.evenkeel.lab.calls;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Backend.Protocol;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** No backend here reports anything. Clients' own ejection is off, so that only weights move traffic. */
@ExtendWith(LabExtension.class)
class ClientReportsIT {
    private static final Duration PATIENCE_OF_CALLERS = Duration.ofMillis(400);

    private record Called(String name, List<Backend> backends) {
        static Called listed(Lab lab, Server serve, String name, Protocol protocol, String settings) {
            List<Backend> backends = Backend.fleet(lab, protocol, 4);
            serve.configure(
                    name,
                    backends.stream()
                            .map(Backend::address)
                            .collect(joining("', '", settings + "\nendpoints: ['", "']")));
            Lab.await(name + " to be published").until(() -> serve.weights(name).size() == backends.size());
            return new Called(name, backends);
        }

        List<Integer> weights(Server serve) {
            return backends.stream()
                    .map(Backend::address)
                    .map(serve.weights(name)::get)
                    .toList();
        }
    }

    @Test
    void aHungAndAFailingBackendLoseTheirTrafficAndGetItBackOnTheWordOfEachKindOfClient(Lab lab, Server serve) {
        List<Called> services = new ArrayList<>();
        Envoy envoy = Envoy.start(lab, serve.xds());
        services.add(call(lab, serve, "envoy-http", Protocol.HTTP1, envoy.client(Protocol.HTTP1)));
        services.add(call(lab, serve, "envoy-grpc", Protocol.GRPC, envoy.client(Protocol.GRPC)));
        for (ClientKind kind : List.of(ClientKind.JAVA, ClientKind.GO, ClientKind.PYTHON, ClientKind.NODE)) {
            services.add(call(lab, serve, Ascii.toLowerCase(kind.name()), Protocol.GRPC, kind.start(lab, serve.xds())));
        }

        for (Called service : services) {
            service.backends().get(0).stall();
            service.backends().get(1).setFailing(true);
        }
        for (Called service : services) {
            Lab.await(service.name() + " to spare the sick")
                    .pollInterval(Duration.ofMillis(500))
                    .untilAsserted(() ->
                            assertThat(service.weights(serve).subList(0, 2)).allMatch(weight -> weight < 1000));
            service.backends().get(0).resume();
            service.backends().get(1).setFailing(false);
        }

        for (Called service : services) {
            Lab.await(service.name() + " to have most of it back")
                    .pollInterval(Duration.ofMillis(500))
                    .untilAsserted(() -> assertThat(service.weights(serve)).allMatch(weight -> weight > 5000));
        }
    }

    @Test
    void grpcJavaReportsWithoutBeginningToLimitItsCalls(Lab lab, Server serve) {
        Called service = Called.listed(
                lab, serve, "many-at-once", Protocol.GRPC, "cluster: {circuit_breakers: {max_requests: 100}}");
        Client client = ClientKind.JAVA.start(lab, serve.xds());
        client.awaitReaching(service.name(), service.backends());
        service.backends().forEach(Backend::stall);
        long before = service.backends().stream().mapToLong(Backend::calls).sum();

        List<CompletableFuture<Client.Answer>> calls = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> client.call(service.name(), Lab.PATIENCE), task -> new Thread(task).start()))
                .limit(2000)
                .toList();
        Lab.await("every call to be open, or one to fail")
                .until(() ->
                        service.backends().stream().mapToLong(Backend::calls).sum() == before + calls.size()
                                || calls.stream().anyMatch(CompletableFuture::isDone));
        service.backends().forEach(Backend::resume);

        assertThat(calls).allMatch(call -> call.join() instanceof Client.Answer.Served);
    }

    @Test
    void aFleetThatRegisteredItselfAndDiesIsEmptiedOnceEnvoysCallsHaveLongFailed(Lab lab, Server serve) {
        List<Backend> backends = Backend.fleet(lab, Protocol.HTTP1, 2);
        serve.configure("dies-whole", "interval: 1s\nexpire_after: 3s");
        serve.report(backends.stream()
                .map(backend -> Map.of("service", "dies-whole", "address", backend.address(), "cpu", 0.5))
                .toList());
        Client client = Envoy.start(lab, serve.xds(), "--services=dies-whole").client(Protocol.HTTP1);
        Lab.await("a first call").until(() -> client.call("dies-whole") instanceof Client.Answer.Served);
        lab.own(new Repeater("traffic", Duration.ofMillis(100), () -> client.call("dies-whole")));
        assertThat(serve.weights("dies-whole")).hasSize(2);

        backends.forEach(Backend::close);

        Lab.await("the service to be empty")
                .pollInterval(Duration.ofMillis(500))
                .until(() -> serve.weights("dies-whole").isEmpty());
    }

    private static Called call(Lab lab, Server serve, String name, Protocol protocol, Client client) {
        Called service = Called.listed(
                lab,
                serve,
                "called-by-" + name,
                protocol,
                "interval: 1s\ncluster: {outlier_detection: {enabled: false}}");
        Lab.await("a first call").until(() -> client.call(service.name()) instanceof Client.Answer.Served);
        lab.own(new Repeater(name, Duration.ofMillis(15), () -> client.call(service.name(), PATIENCE_OF_CALLERS)));
        return service;
    }
}
