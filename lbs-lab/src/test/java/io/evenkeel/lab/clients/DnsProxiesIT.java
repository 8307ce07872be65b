package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.DnsProxy;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/** Real HAProxy and NGINX, as {@code bootstrap} prints them. One server dies first, and the other cases fill its minute. */
@ExtendWith(LabExtension.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DnsProxiesIT {
    private static final Duration PAUSE = Duration.ofMillis(20);

    private static FixedService orphan;
    private static List<Client> orphansProxies;
    private static Stopwatch sinceDeath;

    @BeforeAll
    static void aServerIsReplacedAndThenDies(Lab lab) {
        String[] flags = {
            "--dns",
            Ports.free().toString(),
            "--takeover",
            lab.newPath("takeover").toString()
        };
        Server serve = Server.start(lab, "serve", flags);
        orphan = FixedService.of(lab, serve, HTTP1, 2);
        orphan.publish(1, 1);
        orphansProxies = proxies(lab, orphan);

        Server successor = serve.handOver();
        orphan.publish(1, 4);
        orphansProxies.forEach(proxy -> orphan.awaitShares(proxy, 1, 4));
        assertThat(dig(lab, successor, orphan.name(), "+tcp")).contains("ANSWER: 2");

        successor.program().kill();
        sinceDeath = Stopwatch.createStarted();
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aMinuteAfterItsDeathTheyServeWithItsLastWeights() {
        Lab.await("a minute to pass").until(() -> sinceDeath.elapsed().toSeconds() >= 60);

        orphansProxies.forEach(proxy -> orphan.awaitShares(proxy, 1, 4));
    }

    @Test
    void sharesFollowTheWeightsOfTheServiceThatTheHostNames(Lab lab, Server serve) {
        FixedService service = new FixedService(serve, "Shop.v1", Backend.fleet(lab, HTTP1, 4));
        FixedService other = new FixedService(serve, "default", Backend.fleet(lab, HTTP1, 1));
        service.publish(1, 2, 3, 4);
        other.publish(1);
        List<Client> proxies = proxies(lab, service, other);
        for (Client proxy : proxies) {
            service.assertShares(proxy, 1, 2, 3, 4);
            assertThat(proxy.send("DEFAULT.:80", 5).served(other.backends().get(0)))
                    .isEqualTo(5);
            assertThat(proxy.call("unknown").toString()).contains("503");
        }

        service.publish(6, 2, 1, 1);

        proxies.forEach(proxy -> service.awaitShares(proxy, 6, 2, 1, 1));
        assertThat(operate(serve, "clients", service.name())).contains("127.0.0.1", "dns");
    }

    @Test
    void anEndpointCanStopOnceItsDrainReturnsAndACrashFailsNoRequest(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 3);
        service.publish(1, 1, 1);
        service.backends().forEach(backend -> backend.setDelay(PAUSE));
        List<Client> proxies = proxies(lab, service);
        List<Traffic> traffic = proxies.stream()
                .map(proxy -> Traffic.start(lab, proxy, service.name(), PAUSE))
                .toList();
        Backend drained = service.backends().get(0);

        operate(serve, "drain", service.name(), drained.address(), "--wait");

        long calls = drained.calls();
        proxies.forEach(
                proxy -> assertThat(proxy.send(service.name(), 12).served()).isEqualTo(12));
        assertThat(drained.calls()).isEqualTo(calls);

        service.backends().get(1).close();
        proxies.forEach(
                proxy -> assertThat(proxy.send(service.name(), 12).served()).isEqualTo(12));
        traffic.forEach(flow -> assertThat(flow.stop().failures()).isEmpty());
    }

    @Test
    void aServiceWithNoEndpointLeftIsNotCalled(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 1);
        service.publish(1);
        List<Client> proxies = proxies(lab, service);

        operate(serve, "drain", service.name(), service.backends().get(0).address(), "--force");

        proxies.forEach(proxy ->
                Lab.await("calls to fail").until(() -> proxy.call(service.name()) instanceof Client.Answer.Failed));
    }

    @Test
    void nginxStillRetriesARequestDuringWhichTheWeightsChanged(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 3);
        service.publish(1);
        Client nginx = Envoy.httpClient(lab, DnsProxy.NGINX.start(lab, serve.dns(), service.name()));
        nginx.awaitReaching(service.name(), service.backends().subList(0, 1));
        Backend first = service.backends().get(0);
        service.publish(1, 1);
        nginx.awaitReaching(service.name(), service.backends().subList(1, 2));
        long calls = first.calls();
        first.stall();
        CompletableFuture<Client.Answer> held = CompletableFuture.supplyAsync(() -> {
            Client.Answer answer;
            do {
                answer = nginx.call(service.name(), Lab.PATIENCE);
            } while (first.calls() == calls);
            return answer;
        });
        Lab.await("the request to arrive").until(() -> first.calls() > calls);

        operate(serve, "drain", service.name(), first.address(), "--wait");
        first.close();

        assertThat(held.join()).isInstanceOf(Client.Answer.Served.class);
    }

    @Test
    void nginxServesAtOnceAfterEveryServerHasFailed(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish(1, 1);
        Client nginx = Envoy.httpClient(lab, DnsProxy.NGINX.start(lab, serve.dns(), service.name()));
        nginx.awaitReaching(service.name(), service.backends());
        service.backends().forEach(Backend::close);
        assertThat(nginx.send(service.name(), 10).served()).isZero();

        Backend.start(
                lab, HTTP1, HostPort.parse("backend", service.backends().get(0).address()));

        assertThat(nginx.send(service.name(), 10).served()).isEqualTo(10);
    }

    @Test
    void theyFollowTheLargestServiceAndKeepItWhenItOutgrowsDns(Lab lab, Server serve) {
        // All but the two backends have next to no weight, and refuse connections.
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        int closed = Ports.free().port();
        publishWithFiller(service, 998, closed);
        assertThat(dig(lab, serve, service.name())).contains("Truncated, retrying in TCP mode", "ANSWER: 1000");
        List<Client> proxies = proxies(lab, service);

        publishWithFiller(service, 999, closed);

        assertThat(dig(lab, serve, service.name(), "+tcp")).containsPattern("flags: qr aa tc.*ANSWER: 0");
        Lab.await("the trouble")
                .untilAsserted(() -> assertThat(Product.runHere("status", service.name(), "--http=" + serve.http())
                                .out())
                        .contains("1001 endpoints, and a DNS answer holds 1000"));
        proxies.forEach(proxy -> proxy.awaitReaching(service.name(), service.backends()));
    }

    @Test
    void digGetsTheSameOverUdpAndTcpInAnyCase(Lab lab, Server serve) {
        serve.configure(
                "Dig.Me",
                "strategy: static\nendpoints: [{address: '127.0.0.1:1', weight: 1}, {address: '[::1]:1', weight: 3}]");
        Lab.await("the table").until(() -> serve.weights("Dig.Me").size() == 2);

        for (String transport : List.of("+edns", "+noedns", "+tcp")) {
            assertThat(dig(lab, serve, "dIG.mE", transport))
                    .contains("status: NOERROR", "0 21845 1 127-0-0-1-1.evenkeel.", "0 65535 1 ")
                    .containsPattern("AAAA\\s+::1");
        }
    }

    private static void publishWithFiller(FixedService service, int filler, int port) {
        String rows = Stream.concat(
                        IntStream.range(0, filler)
                                .mapToObj(i ->
                                        "{address: '127.1.%d.%d:%d', weight: 1}".formatted(i / 250, 1 + i % 250, port)),
                        service.backends().stream()
                                .map(backend -> "{address: '%s', weight: 1000}".formatted(backend.address())))
                .collect(Collectors.joining(", "));
        service.server().configure(service.name(), "strategy: static\nendpoints: [" + rows + "]");
        Lab.await("the table")
                .until(() -> service.server().weights(service.name()).size() == filler + 2);
    }

    /** Both proxies, once they reach every backend. */
    private static List<Client> proxies(Lab lab, FixedService... services) {
        String[] names = Arrays.stream(services).map(FixedService::name).toArray(String[]::new);
        List<Client> proxies = Arrays.stream(DnsProxy.values())
                .map(proxy -> Envoy.httpClient(
                        lab, proxy.start(lab, services[0].server().dns(), names)))
                .toList();
        for (FixedService service : services) {
            proxies.forEach(proxy -> proxy.awaitReaching(service.name(), service.backends()));
        }
        return proxies;
    }

    @CanIgnoreReturnValue
    private static String operate(Server serve, String... words) {
        Product.Outcome outcome = Product.runHere(Stream.concat(Stream.of(words), Stream.of("--http=" + serve.http()))
                .toArray(String[]::new));
        assertThat(outcome.status()).as(outcome.err()).isZero();
        return outcome.out();
    }

    private static String dig(Lab lab, Server serve, String service, String... options) {
        List<String> command = Lists.newArrayList(
                Peer.DIG.program(),
                "-r",
                "+time=30",
                "@" + serve.dns().host(),
                "-p" + serve.dns().port(),
                "SRV",
                "_http._tcp." + service + ".evenkeel.");
        command.addAll(List.of(options));
        Program dig = lab.start("dig", Map.of(), command);
        assertThat(dig.awaitExit()).isZero();
        return dig.log();
    }
}
