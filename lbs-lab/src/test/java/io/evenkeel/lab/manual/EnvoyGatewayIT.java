package io.evenkeel.lab.manual;

import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.protobuf.util.JsonFormat;
import io.envoyproxy.controlplane.cache.v3.SimpleCache;
import io.envoyproxy.controlplane.cache.v3.Snapshot;
import io.envoyproxy.controlplane.server.V3DiscoveryServer;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest;
import io.envoyproxy.envoy.extensions.transport_sockets.raw_buffer.v3.RawBuffer;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.envoyproxy.envoy.service.endpoint.v3.EndpointDiscoveryServiceGrpc.EndpointDiscoveryServiceImplBase;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.SelfSigned;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Relay;
import io.grpc.BindableService;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The printed patch, in a real Envoy that gets its clusters from a second control plane, over delta ADS as Envoy Gateway's do. */
@ExtendWith(LabExtension.class)
class EnvoyGatewayIT {
    private static final String CLUSTER = "httproute/shop/checkout/rule/0";

    private static final JsonFormat.Parser PROTOS = JsonFormat.parser()
            .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder()
                    .add(List.of(
                            LeastRequest.getDescriptor(),
                            RawBuffer.getDescriptor(),
                            UpstreamTlsContext.getDescriptor()))
                    .build());

    /** With the gateway's way of balancing. Its marked endpoints get a socket of their own, the only one that works here. */
    private static final String UNPATCHED = """
            name: %s
            type: EDS
            eds_cluster_config: {service_name: %1$s, eds_config: {ads: {}}}
            load_balancing_policy:
              policies:
                - typed_extension_config:
                    name: least_request
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest
                      locality_lb_config: {locality_weighted_lb_config: {}}
            transport_socket:
              name: tls
              typed_config: {"@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext}
            transport_socket_matches:
              - name: marked
                match: {name: marked}
                transport_socket:
                  name: plain
                  typed_config: {"@type": type.googleapis.com/envoy.extensions.transport_sockets.raw_buffer.v3.RawBuffer}
            """;

    private static final String MANIFESTS = """
            apiVersion: gateway.networking.k8s.io/v1
            kind: GatewayClass
            metadata: {name: eg}
            spec:
              controllerName: gateway.envoyproxy.io/gatewayclass-controller
              parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, name: evenkeel, namespace: shop}
            ---
            apiVersion: gateway.networking.k8s.io/v1
            kind: Gateway
            metadata: {name: eg, namespace: shop}
            spec: {gatewayClassName: eg, listeners: [{name: http, protocol: HTTP, port: 80}]}
            ---
            apiVersion: gateway.networking.k8s.io/v1
            kind: HTTPRoute
            metadata: {name: checkout, namespace: shop}
            spec:
              parentRefs: [{name: eg}]
              rules: [{backendRefs: [{name: checkout, port: 80}]}]
            ---
            apiVersion: v1
            kind: Service
            metadata: {name: checkout, namespace: shop}
            spec: {clusterIP: 127.0.0.2, ports: [{name: http, port: 80}]}
            """;

    private static final String BACKEND_TLS = """
            apiVersion: gateway.networking.k8s.io/v1
            kind: BackendTLSPolicy
            metadata: {name: checkout, namespace: shop}
            spec:
              targetRefs: [{group: "", kind: Service, name: checkout}]
              validation: {hostname: checkout.test, wellKnownCACertificates: System}
            """;

    private final SimpleCache<String> gateway = new SimpleCache<>(node -> "all");
    private final HostPort gatewayAddress = Ports.free();
    private int versions;

    @Test
    void oneClusterMovesToEvenkeelAndBackWhileTheRestStays(Lab lab, Server serve) throws IOException {
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish(1, 4);
        Backend own = Backend.start(lab, HTTP1, Ports.free());
        Relay link = lab.own(new Relay(serve.xds().port()));
        HostPort xds = new HostPort("127.0.0.1", link.port());
        serveClusters(unpatched(CLUSTER), own);
        Client client = startEnvoy(lab, xds);
        client.awaitReaching(service.name(), List.of(own));

        serveClusters(patched(patch(lab, service.name(), xds)), own);

        assertThat(client.awaitReaching(service.name(), service.backends()).failures())
                .isEmpty();
        service.assertShares(client, 1, 4);
        link.dropConnections();
        service.publish(4, 1);
        service.awaitShares(client, 4, 1);
        assertThat(client.send("other", 10).served(own)).isEqualTo(10);
        Lab.await("its reports").until(() -> {
            client.send(service.name(), 10);
            return Product.runHere("status", service.name(), "--http=" + serve.http())
                    .out()
                    .contains("1 client reports");
        });

        link.close();
        service.awaitShares(client, 4, 1);

        serveClusters(unpatched(CLUSTER), own);
        assertThat(client.awaitReaching(service.name(), List.of(own)).failures())
                .isEmpty();
    }

    @Test
    void envoyPresentsTheCertificateThatThePatchNames(Lab lab) throws IOException {
        SelfSigned files = SelfSigned.naming(lab, "IP:127.0.0.1");
        HostPort xds = Ports.free();
        AtomicBoolean asked = new AtomicBoolean();
        listen(lab, xds, files.server(), new EndpointDiscoveryServiceImplBase() {
            @Override
            public StreamObserver<DiscoveryRequest> streamEndpoints(StreamObserver<DiscoveryResponse> responses) {
                asked.set(true);
                return super.streamEndpoints(responses);
            }
        });
        String patch = patch(
                lab,
                "any",
                xds,
                "--tls-ca=" + files.certificate(),
                "--tls-cert=" + files.certificate(),
                "--tls-key=" + files.key());
        serveClusters(patched(patch), Backend.start(lab, HTTP1, Ports.free()));

        var unused = launchEnvoy(lab, xds);

        Lab.await("a stream").untilTrue(asked);
    }

    /** Envoy Gateway's own translator, which checks its schemas too. It takes too long to build for CI. */
    @Test
    void egctlAppliesThePatchWithAndWithoutTlsToBackends(Lab lab, Server serve) throws IOException {
        String egctl = System.getenv("EVENKEEL_TEST_EGCTL");
        assumeTrue(egctl != null, "EVENKEEL_TEST_EGCTL names no egctl");
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish(1, 4);
        String patch = patch(lab, service.name(), serve.xds());

        JsonNode withTls = translate(lab, egctl, MANIFESTS, reports(serve.xds()), patch, BACKEND_TLS);
        JsonNode plain = translate(lab, egctl, MANIFESTS, reports(serve.xds()), patch);

        assertThat(withTls.at("/transportSocketMatches/0/match")).isEmpty();
        assertThat(withTls.at("/transportSocketMatches/0/transportSocket").toString())
                .contains("checkout.test");
        serveClusters(((ObjectNode) plain).without("@type"), Backend.start(lab, HTTP1, Ports.free()));
        service.awaitShares(startEnvoy(lab, serve.xds()), 1, 4);
    }

    private static JsonNode translate(Lab lab, String egctl, String... documents) {
        String file =
                lab.newFile("gateway.yaml", String.join("\n---\n", documents)).toString();
        Program program = lab.start(
                "egctl",
                Map.of(),
                List.of(
                        egctl,
                        "x",
                        "translate",
                        "--from=gateway-api",
                        "--to=xds",
                        "--add-missing-resources",
                        "-o=json",
                        "-f",
                        file));
        assertThat(program.awaitExit()).isZero();
        JsonNode all = Http.json(program.log());
        assertThat(all.findValue("loadStatsConfig")).isNotNull();
        return all.findValues("cluster").stream()
                .filter(cluster -> cluster.path("name").asText().equals(CLUSTER))
                .findAny()
                .orElseThrow();
    }

    private static String patch(Lab lab, String service, HostPort xds, String... more) {
        List<String> flags = new ArrayList<>(
                List.of("--service=" + service, "--gateway=shop/eg", "--cluster=" + CLUSTER, "--xds=" + xds));
        flags.addAll(List.of(more));
        return Product.bootstrap(lab, "envoy-gateway", flags);
    }

    /** The manual's EnvoyProxy, by which Envoy reports its calls. */
    private static String reports(HostPort xds) {
        return Page.read(Page.ROOT.resolve("docs/start/envoy-gateway.md"))
                .section("reports-of-calls")
                .blocks("yaml")
                .get(0)
                .getLiteral()
                .replace("evenkeel.evenkeel.svc:18000", xds.toString());
    }

    private static JsonNode unpatched(String name) throws IOException {
        return new YAMLMapper().readTree(UNPATCHED.formatted(name));
    }

    /** Knows only the forms of operation that the patch has. */
    private static JsonNode patched(String policy) throws IOException {
        JsonNode cluster = unpatched(CLUSTER);
        for (JsonNode operation : Http.json(policy).findValues("operation")) {
            if (operation.has("path")) {
                JsonPointer path = JsonPointer.compile(operation.path("path").asText());
                cluster.withObject(path.head()).set(path.last().getMatchingProperty(), operation.path("value"));
            } else {
                assertThat(operation.path("jsonPath").asText()).isEqualTo("$..transport_socket_matches[*].match");
                cluster.findValues("transport_socket_matches")
                        .forEach(list ->
                                list.forEach(entry -> ((ObjectNode) entry).set("match", operation.path("value"))));
            }
        }
        return cluster;
    }

    /** Beside a second cluster. The gateway's own endpoint for both is {@code own}. */
    private void serveClusters(JsonNode first, Backend own) throws IOException {
        HostPort address = HostPort.parse("backend", own.address());
        List<Cluster> clusters = new ArrayList<>();
        List<ClusterLoadAssignment> assignments = new ArrayList<>();
        for (JsonNode json : List.of(first, unpatched("other"))) {
            Cluster.Builder cluster = Cluster.newBuilder();
            PROTOS.merge(json.toString(), cluster);
            clusters.add(cluster.build());
            ClusterLoadAssignment.Builder assignment =
                    ClusterLoadAssignment.newBuilder().setClusterName(cluster.getName());
            PROTOS.merge("""
                    {"endpoints": [{"locality": {}, "load_balancing_weight": 1, "lb_endpoints": [{
                      "endpoint": {"address": {"socket_address": {"address": "%s", "port_value": %d}}},
                      "metadata": {"filter_metadata": {"envoy.transport_socket_match": {"name": "marked"}}}
                    }]}]}""".formatted(address.host(), address.port()), assignment);
            assignments.add(assignment.build());
        }
        gateway.setSnapshot(
                "all",
                Snapshot.create(clusters, assignments, List.of(), List.of(), List.of(), Integer.toString(++versions)));
    }

    private Client startEnvoy(Lab lab, HostPort xds) throws IOException {
        return launchEnvoy(lab, xds).awaitReady().client(HTTP1);
    }

    private Envoy launchEnvoy(Lab lab, HostPort xds) throws IOException {
        listen(
                lab,
                gatewayAddress,
                InsecureServerCredentials.create(),
                new V3DiscoveryServer(gateway).getAggregatedDiscoveryServiceImpl());
        YAMLMapper yaml = new YAMLMapper();
        ObjectNode reports = (ObjectNode) yaml.readTree(
                yaml.readTree(reports(xds)).at("/spec/bootstrap/value").asText());
        JsonNode routes = yaml.readTree("""
                validate_clusters: false
                virtual_hosts:
                  - {name: other, domains: [other], routes: [{match: {prefix: /}, route: {cluster: other}}]}
                  - {name: rest, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: %s}}]}
                """.formatted(CLUSTER));
        return Envoy.launch(
                lab,
                gatewayAddress,
                printed -> {
                    ObjectNode bootstrap = (ObjectNode) Http.json(printed);
                    bootstrap.setAll(reports);
                    bootstrap
                            .withObject("/static_resources/listeners/0/filter_chains/0/filters/0/typed_config")
                            .set("route_config", routes);
                    return bootstrap.toString();
                },
                "--delta");
    }

    private static void listen(Lab lab, HostPort address, ServerCredentials credentials, BindableService service)
            throws IOException {
        io.grpc.Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(address.host(), address.port()), credentials)
                .addService(service)
                .build()
                .start();
        lab.own(server::shutdownNow);
    }
}
