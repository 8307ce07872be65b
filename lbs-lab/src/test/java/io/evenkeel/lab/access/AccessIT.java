package io.evenkeel.lab.access;

import static io.evenkeel.lab.access.Visitor.allClusters;
import static io.evenkeel.lab.access.Visitor.heartbeats;
import static io.evenkeel.lab.access.Visitor.streamReports;
import static io.evenkeel.lab.access.Visitor.streamXds;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.PERMISSION_DENIED;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.grpc.Status.Code.UNAUTHENTICATED;
import static io.grpc.Status.Code.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.UncheckedExecutionException;
import io.envoyproxy.controlplane.cache.Resources;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.status.v3.ClientStatusDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.status.v3.ClientStatusRequest;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.access.Visitor.Call;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.proto.v1.ServiceOwnerGrpc;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.evenkeel.testkit.Authority;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** TLS, identities and rights, in one secured datacenter. Each test leaves it as it found it. */
@ExtendWith(LabExtension.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AccessIT {
    private SecuredDatacenter datacenter;
    private Server worker;
    private Server proxy;

    /** By the one right that each has. */
    private final Map<String, Visitor> holders = new LinkedHashMap<>();

    private Visitor anonymous;
    private Visitor impostor;

    @BeforeAll
    void start(Lab lab) throws IOException {
        datacenter = new SecuredDatacenter(lab);
        worker = datacenter.worker;
        proxy = datacenter.proxy;
        holders.put("read", datacenter.caller("viewer"));
        holders.put("report", datacenter.caller("shop"));
        holders.put("operate", datacenter.caller("operator"));
        anonymous = datacenter.visitor(null, null);
        impostor = datacenter.visitor(null, datacenter.newSecret());
    }

    @AfterEach
    void noSecretWasLoggedOrExported() throws IOException {
        List<String> secrets = new ArrayList<>(datacenter.secrets);
        secrets.add(Files.readAllLines(datacenter.workerIdentity.key()).get(2));
        for (Server server : List.of(worker, proxy)) {
            assertThat(server.program().log() + Http.body(holders.get("read").get(server.http(), "/metrics"), 200))
                    .contains("is ready")
                    .doesNotContain(secrets);
        }
    }

    /** First, since a connection that stands is not checked again. */
    @Test
    @Order(0)
    void aProxyDeliversOnlyToAWorkerThatItsAuthoritySigned() throws IOException {
        String stranger = Files.readString(new Authority(datacenter.lab.newPath("other-ca.pem")).file());
        datacenter.awaitLog(proxy, "Reloaded authorities", () -> datacenter.replace(datacenter.proxyTrust, stranger));

        datacenter.awaitLog(proxy, "Cannot deliver", () -> report("shop-first", "127.0.0.1:1"));
        assertThat(statusOf("shop-first")).isEqualTo(404);

        datacenter.replace(datacenter.proxyTrust, Files.readString(datacenter.authority.file()));
        register("shop-first", "127.0.0.1:1");
    }

    @Test
    void aReportWithATokenReachesAnEnvoyWithACertificate(Lab lab) throws IOException {
        Backend backend = Backend.fleet(lab, Backend.Protocol.GRPC, 1).get(0);
        register("shop-web", backend.address());
        List<String> flags =
                new ArrayList<>(datacenter.identity("any", "envoy.example.test").flags());
        flags.add("--tls-ca=" + datacenter.authority.file());

        Envoy envoy = Envoy.start(lab, worker.xds(), flags.toArray(String[]::new));

        try (Program running = envoy.program()) {
            Client client = envoy.client(Backend.Protocol.GRPC);
            Lab.await("a call").until(() -> client.call("shop-web") instanceof Client.Answer.Served);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            read    | GET    | /v1/services                          |
            read    | GET    | /v1/services/cart                     |
            read    | GET    | /v1/config                            |
            read    | GET    | /v1/config-backup                     |
            read    | GET    | /v1/status                            |
            read    | GET    | /v1/clients                           |
            read    | GET    | /metrics                              |
            report  | POST   | /v1/reports                           | {"service": "cart", "address": "127.0.0.1:1"}
            operate | PUT    | /v1/services/none/drains/127.0.0.1:1  |
            operate | DELETE | /v1/services/none/drains/127.0.0.1:1  |
            operate | DELETE | /v1/services/none                     |
            operate | POST   | /v1/config/none/rollback              |
            operate | DELETE | /v1/config/none                       |
            """)
    void eachRouteOpensToOneRightAlone(String right, String method, String path, String body) {
        for (Server server : List.of(worker, proxy)) {
            Function<Visitor, Integer> status =
                    visitor -> visitor.send(server.http(), method, path, body == null ? "" : body)
                            .statusCode();
            assertThat(List.of(anonymous, impostor)).map(status).containsOnly(401);
            holders.forEach((held, visitor) -> assertThat(status.apply(visitor))
                    .as("with the right to %s", held)
                    .isIn(held.equals(right) ? List.of(200, 202, 400, 404) : List.of(403)));
        }
    }

    @Test
    void eachGrpcMethodOpensToOneRightAlone() {
        register("cart", "127.0.0.1:1");
        ReportBatch cart = heartbeats("cart");
        ServiceQuery describe = ServiceQuery.newBuilder().setService("cart").build();

        assertOpensTo("read", worker.xds(), channel -> streamXds(channel).once(allClusters()));
        assertOpensTo(
                "read",
                worker.xds(),
                channel -> new Call<>(channel, ClientStatusDiscoveryServiceGrpc.getFetchClientStatusMethod())
                        .once(ClientStatusRequest.getDefaultInstance()));
        assertOpensTo(
                "report", proxy.reports(), channel -> streamReports(channel).once(cart));
        assertOpensTo(
                "report",
                proxy.reports(),
                channel -> new Call<>(channel, LoadReportingGrpc.getReportMethod()).once(cart));
        assertOpensTo(
                "report",
                worker.reports(),
                channel -> new Call<>(channel, ServiceOwnerGrpc.getForwardMethod()).once(cart));
        assertOpensTo(
                "read",
                worker.reports(),
                channel -> new Call<>(channel, WorkerStatusGrpc.getGetLoadsMethod()).once(describe));
    }

    private void assertOpensTo(String right, HostPort listener, Function<Channel, Status.Code> call) {
        assertThat(List.of(anonymous, impostor))
                .map(visitor -> call.apply(visitor.dial(listener)))
                .containsOnly(UNAUTHENTICATED);
        holders.forEach((held, visitor) -> assertThat(call.apply(visitor.dial(listener)))
                .as("with the right to %s", held)
                .isEqualTo(held.equals(right) ? OK : PERMISSION_DENIED));
    }

    @Test
    void aBatchWithAnotherTeamsServiceIsRefusedWholeAtEveryDoor() {
        Visitor shop = holders.get("report");
        ReportBatch mixed = heartbeats("shop-innocent", "carts");

        assertThat(Http.body(shop.send(proxy.http(), "POST", "/v1/reports", """
                        {"service": "shop-innocent", "address": "127.0.0.1:1"}
                        {"service": "carts", "address": "127.0.0.1:1"}"""), 403))
                .contains("shop may not report for carts");
        assertThat(streamReports(shop.dial(proxy.reports())).once(mixed)).isEqualTo(PERMISSION_DENIED);
        assertThat(new Call<>(shop.dial(worker.reports()), ServiceOwnerGrpc.getForwardMethod()).once(mixed))
                .isEqualTo(PERMISSION_DENIED);

        register("shop-afterwards", "127.0.0.1:1");
        assertThat(List.of("shop-innocent", "carts")).map(this::statusOf).containsOnly(404);
    }

    @Test
    void probesNeedNoCredentials() {
        for (Server server : List.of(worker, proxy)) {
            assertThat(List.of("/healthz", "/readyz"))
                    .map(probe -> anonymous.get(server.http(), probe).statusCode())
                    .containsOnly(200);
        }
    }

    @Test
    void aCertificateIsKnownByItsAlternativeNamesOrElseItsCommonName() throws IOException {
        assertThat(readWith(datacenter.identity("any", "other.example.test", "envoy.example.test")))
                .isEqualTo(200);
        assertThat(readWith(datacenter.identity("any", SecuredDatacenter.ROLES)))
                .isEqualTo(200);
        assertThat(readWith(datacenter.identity("envoy.example.test"))).isEqualTo(200);
        assertThat(readWith(datacenter.identity("envoy.example.test", "other.example.test")))
                .isEqualTo(401);
    }

    @Test
    void aTokenDecidesWhoCallsEvenBesideACertificate() throws IOException {
        Identity role = datacenter.identity("any", SecuredDatacenter.ROLES);

        assertThat(datacenter
                        .visitor(role, datacenter.newSecret())
                        .get(worker.http(), "/v1/services")
                        .statusCode())
                .isEqualTo(401);
    }

    @Test
    void theRightNameFromAnotherAuthorityIsRefused() throws IOException {
        Authority other = new Authority(datacenter.lab.newPath("other-ca.pem"));
        Visitor forger =
                datacenter.visitor(Identity.issue(datacenter.lab, other, "any", SecuredDatacenter.ROLES), null);

        assertThatThrownBy(() -> forger.get(worker.http(), "/v1/services"))
                .isInstanceOf(UncheckedExecutionException.class)
                .hasCauseInstanceOf(IOException.class);
        assertThat(streamXds(forger.dial(worker.xds())).once(allClusters())).isIn(UNAVAILABLE, Status.Code.UNKNOWN);
    }

    @Test
    void noListenerAnswersInClear(Lab lab) {
        assertThatThrownBy(() -> Http.get(proxy.http(), "/healthz")).isInstanceOf(UncheckedIOException.class);
        for (HostPort listener : List.of(worker.xds(), worker.reports(), proxy.reports())) {
            ManagedChannel clear = NettyChannelBuilder.forAddress(listener.host(), listener.port())
                    .usePlaintext()
                    .build();
            lab.own(clear::shutdownNow);
            assertThat(streamXds(clear).once(allClusters())).isEqualTo(UNAVAILABLE);
        }
    }

    @Test
    void aRenewedCertificateIsServedOnceItsKeyHasCome() throws IOException {
        Identity renewed = datacenter.identity("renewed", "127.0.0.1", SecuredDatacenter.ROLES);
        Identity served = datacenter.workerIdentity;

        datacenter.awaitLog(
                worker,
                "Keeping the last good TLS certificate",
                () -> copy(renewed.certificate(), served.certificate()));
        assertThat(subjectOfWorker()).isEqualTo("CN=worker");

        datacenter.awaitLog(worker, "Reloaded TLS certificate", () -> copy(renewed.key(), served.key()));
        assertThat(subjectOfWorker()).isEqualTo("CN=renewed");
        try (var xds = streamXds(holders.get("read").dial(worker.xds()))) {
            assertThat(xds.ask(allClusters()).getCode()).isEqualTo(OK);
            assertThat(xds.serverSubject()).isEqualTo("CN=renewed");
        }
    }

    @Test
    void aReplacedTokenStopsWorkingOnAnOpenStreamToo() throws IOException {
        try (Call<ReportBatch> stream = streamReports(datacenter.caller("temp").dial(proxy.reports()))) {
            assertThat(stream.ask(heartbeats("temp")).getCode()).isEqualTo(OK);

            datacenter.awaitLog(
                    proxy,
                    "Reloaded access file",
                    () -> datacenter.replace(datacenter.tokenFile("temp"), datacenter.newSecret()));

            assertThat(stream.ask(heartbeats("temp")).getCode()).isEqualTo(UNAUTHENTICATED);
        }
        assertThat(streamReports(datacenter.caller("temp").dial(proxy.reports()))
                        .once(heartbeats("temp")))
                .isEqualTo(OK);
    }

    @Test
    void anOpenXdsStreamEndsAsSoonAsItsTokenFileIsDeletedAndNoOtherDoes() throws IOException {
        String without = Files.readString(datacenter.accessFile);
        datacenter.replace(datacenter.tokenFile("guest"), datacenter.newSecret());
        String with = without
                + "  - {name: guest, token_file: %s, rights: [read]}\n".formatted(datacenter.tokenFile("guest"));
        datacenter.awaitLog(worker, "Reloaded access file", () -> datacenter.replace(datacenter.accessFile, with));
        Visitor visitor = datacenter.caller("guest");
        DiscoveryRequest listeners = DiscoveryRequest.newBuilder()
                .setTypeUrl(Resources.V3.LISTENER_TYPE_URL)
                .build();
        try (var guest = streamXds(visitor.dial(worker.xds()));
                var resident = streamXds(holders.get("read").dial(worker.xds()))) {
            assertThat(guest.ask(allClusters()).getCode()).isEqualTo(OK);
            assertThat(resident.ask(allClusters()).getCode()).isEqualTo(OK);

            Files.delete(datacenter.tokenFile("guest"));

            assertThat(guest.next().getCode()).isEqualTo(UNAUTHENTICATED);
            assertThat(visitor.get(worker.http(), "/v1/services").statusCode()).isEqualTo(401);
            assertThat(resident.ask(listeners).getCode()).isEqualTo(OK);
        } finally {
            datacenter.replace(datacenter.accessFile, without);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {name: new, token: SECRET, rights: [read]}
            {name: new, token_file: SECRET, rights: [read]}
            {name: new, token_file: viewer, rights: [SECRET
            """)
    void aBrokenAccessFileLeavesTheOldInForceAndATokenPastedIntoItIsNotLogged(String caller) throws IOException {
        String good = Files.readString(datacenter.accessFile);
        String broken = good + "  - " + caller.replace("SECRET", datacenter.newSecret()) + "\n";
        try {
            datacenter.awaitLog(
                    worker,
                    "Keeping the last good access file",
                    () -> datacenter.replace(datacenter.accessFile, broken));

            assertThat(holders.get("read").get(worker.http(), "/v1/services").statusCode())
                    .isEqualTo(200);
            assertThat(anonymous.get(worker.http(), "/v1/services").statusCode())
                    .isEqualTo(401);
        } finally {
            datacenter.replace(datacenter.accessFile, good);
        }
    }

    @Test
    void anOperatorPushesConfigThroughAProxyAndAViewerCannot(Lab lab) {
        String file = lab.newFile("pushed.yaml", "service: pushed").toString();
        Function<String, Product.Outcome> pushAs = caller -> Product.run(
                lab,
                "config",
                "push",
                file,
                "--http=" + proxy.http(),
                "--tls-ca=" + datacenter.authority.file(),
                "--token-file=" + datacenter.tokenFile(caller));

        Product.Outcome refused = pushAs.apply("viewer");
        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains("viewer lacks the right to operate");

        Product.Outcome pushed = pushAs.apply("operator");
        assertThat(pushed.status()).as(pushed.err()).isZero();
        Http.body(holders.get("read").get(worker.http(), "/v1/config/pushed"), 200);
    }

    @Test
    void streamsPastTheLimitAreRefusedUntilOneEnds() {
        Channel xds = holders.get("read").dial(worker.xds());
        Channel reports = holders.get("report").dial(proxy.reports());

        assertLimited(() -> streamXds(xds), allClusters());
        assertLimited(() -> streamReports(reports), heartbeats("cart"));
    }

    private static <Q> void assertLimited(Supplier<Call<Q>> open, Q request) {
        List<Call<Q>> calls = new ArrayList<>();
        try {
            // The streams of an earlier test may still be closing.
            Lab.await("the limit to be reached").until(() -> {
                Call<Q> call = open.get();
                return call.ask(request).isOk() && calls.add(call) && calls.size() == SecuredDatacenter.MAX_STREAMS;
            });
            Status refusal = open.get().ask(request);
            assertThat(refusal.getCode()).isEqualTo(RESOURCE_EXHAUSTED);
            assertThat(refusal.getDescription()).contains("--max-streams");
        } finally {
            calls.forEach(Call::close);
        }
        Lab.await("room").until(() -> open.get().once(request) == OK);
    }

    private void copy(Path from, Path to) throws IOException {
        datacenter.replace(to, Files.readString(from));
    }

    private String subjectOfWorker() throws IOException {
        return datacenter
                .visitor(null, null)
                .get(worker.http(), "/healthz")
                .sslSession()
                .orElseThrow()
                .getPeerPrincipal()
                .getName();
    }

    private int readWith(Identity identity) throws IOException {
        return datacenter
                .visitor(identity, null)
                .get(worker.http(), "/v1/services")
                .statusCode();
    }

    private void report(String service, String address) {
        String report = "{\"service\": \"%s\", \"address\": \"%s\"}".formatted(service, address);
        Http.body(holders.get("report").send(proxy.http(), "POST", "/v1/reports", report), 202);
    }

    private void register(String service, String address) {
        Lab.await(service + " to be published").until(() -> {
            report(service, address);
            return statusOf(service) == 200;
        });
    }

    private int statusOf(String service) {
        return holders.get("read").get(worker.http(), "/v1/services/" + service).statusCode();
    }
}
