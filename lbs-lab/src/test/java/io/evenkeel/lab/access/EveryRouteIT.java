package io.evenkeel.lab.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Empty;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.role.RoleCommand;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.testkit.Authority;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.process.Lifetime;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServerReflectionResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Takes the routes and the gRPC methods from a running server, so that none can be added without a guard. */
@ExtendWith(LabExtension.class)
class EveryRouteIT {
    private static final List<String> RIGHTS = List.of("read", "report", "operate");

    @Test
    void withoutAccessEveryRouteThatHasDataAnswersOnlyToTheServersOwnNames(Lab lab) throws Exception {
        ServerProcess server = serve(lab, "--allowed-hosts=Lb.example");

        for (Route route : server.routes()) {
            for (String host : List.of("evil.example", "localhost.evil.example:80", "127.0.0.1.evil.example")) {
                assertThat(ask(server, route, host) == 403)
                        .as("%s for %s", route.path(), host)
                        .isEqualTo(!isPublic(route));
            }
            for (String host : List.of("lb.example", "LB.example.:443", "localhost:1", "[::1]:1", "127.0.0.1")) {
                assertThat(ask(server, route, host))
                        .as("%s for %s", route.path(), host)
                        .isNotEqualTo(403);
            }
        }
    }

    @Test
    void withAccessEveryRouteAndMethodOpensToOneRightAlone(Lab lab) throws Exception {
        Authority root = new Authority(lab.newPath("root.pem"));
        Authority issuer = root.intermediate(lab.newPath("issuer.pem"));
        Identity leaf = Identity.issue(lab, issuer, "server", "127.0.0.1");
        // Callers trust only the root, and the two files are joined as `cat` joins those that lack a last line break.
        Files.writeString(
                leaf.certificate(), Files.readString(leaf.certificate()).strip() + Files.readString(issuer.file()));
        StringBuilder access = new StringBuilder("callers:\n");
        Map<String, Visitor> holders = new TreeMap<>();
        for (String right : RIGHTS) {
            String token = "the-token-for-" + right;
            access.append("- {name: %1$s, rights: [%1$s], token_file: '%2$s'%3$s}\n"
                    .formatted(right, lab.newFile(right, token), right.equals("report") ? ", services: ['*']" : ""));
            holders.put(right, new Visitor(lab, root.file(), null, token));
        }
        Visitor anonymous = new Visitor(lab, root.file(), null, null);
        ServerProcess server = serve(
                lab,
                "--access=" + lab.newFile("access.yaml", access.toString()),
                "--tls-cert=" + leaf.certificate(),
                "--tls-key=" + leaf.key());

        HostPort http = server.address("--http");
        for (Route route : server.routes()) {
            assertThat(anonymous.send(http, route.method(), pathOf(route), "").statusCode())
                    .as(route.path())
                    .isEqualTo(isPublic(route) ? 200 : 401);
            String needed =
                    route.method().equals("GET") ? "read" : route.path().equals("/v1/reports") ? "report" : "operate";
            holders.forEach((right, holder) -> assertThat(
                            holder.send(http, route.method(), pathOf(route), "").statusCode() == 403)
                    .as("%s %s with the right to %s", route.method(), route.path(), right)
                    .isEqualTo(!isPublic(route) && !right.equals(needed)));
        }
        for (var listener : Map.of("--xds", "read", "--reports", "report").entrySet()) {
            HostPort address = server.address(listener.getKey());
            List<String> methods = methods(holders.get(listener.getValue()).dial(address));
            assertThat(methods.remove("grpc.health.v1.Health/Check")).isTrue();
            Channel stranger = anonymous.dial(address);
            // Envoy's protos declare a unary twin of each stream.
            methods.removeIf(
                    method -> method.contains("/Fetch") && call(stranger, method) == Status.Code.UNIMPLEMENTED);
            assertThat(methods).hasSizeGreaterThan(5);
            assertThat(methods).map(method -> call(stranger, method)).containsOnly(Status.Code.UNAUTHENTICATED);
            holders.forEach((right, holder) -> {
                Channel channel = holder.dial(address);
                methods.stream()
                        .filter(method ->
                                !right.equals(method.contains("WorkerStatus/") ? "read" : listener.getValue()))
                        .forEach(method -> assertThat(call(channel, method))
                                .as("%s with the right to %s", method, right)
                                .isEqualTo(Status.Code.PERMISSION_DENIED));
            });
        }
    }

    @Test
    void aCertificateEndsWithItsAuthorityOnAConnectionThatStands(Lab lab) throws Exception {
        Authority old = new Authority(lab.newPath("old.pem"));
        Authority current = new Authority(lab.newPath("current.pem"));
        Path trusted = lab.newFile("clients.pem", Files.readString(old.file()) + Files.readString(current.file()));
        List<String> flags = new ArrayList<>(
                Identity.issue(lab, current, "server", "127.0.0.1").flags());
        flags.add("--tls-client-ca=" + trusted);
        ServerProcess server = serve(lab, flags.toArray(String[]::new));
        Visitor leaving = new Visitor(lab, current.file(), Identity.issue(lab, old, "leaving"), null);
        Visitor staying = new Visitor(lab, current.file(), Identity.issue(lab, current, "staying"), null);
        HostPort http = server.address("--http");

        try (var ended = Visitor.streamXds(leaving.dial(server.address("--xds")));
                var kept = Visitor.streamXds(staying.dial(server.address("--xds")))) {
            assertThat(ended.ask(Visitor.allClusters()).getCode()).isEqualTo(Status.Code.OK);
            assertThat(kept.ask(Visitor.allClusters()).getCode()).isEqualTo(Status.Code.OK);
            assertThat(leaving.get(http, "/v1/config").statusCode()).isEqualTo(200);

            Files.move(
                    lab.newFile("next.pem", Files.readString(current.file())), trusted, StandardCopyOption.ATOMIC_MOVE);

            assertThat(ended.next().getCode()).isEqualTo(Status.Code.UNAVAILABLE);
            // Its handshake fails, unless it resumes its TLS session.
            assertThat(CompletableFuture.supplyAsync(
                                    () -> leaving.get(http, "/v1/config").statusCode())
                            .exceptionally(refused -> 401)
                            .join())
                    .isEqualTo(401);
            assertThat(kept.ask(Visitor.allClusters().toBuilder()
                                    .setTypeUrl("type.googleapis.com/envoy.config.listener.v3.Listener")
                                    .build())
                            .getCode())
                    .isEqualTo(Status.Code.OK);
        }
    }

    @Test
    void aDatagramNeedsATokenThatMayReportForItsService(Lab lab) throws Exception {
        String token = "the-token-of-the-shop";
        Path access = lab.newFile("access.yaml", """
                callers:
                  - {name: shop, token_file: %s, rights: [read, report], services: [cart]}
                """.formatted(lab.newFile("token", token)));
        ServerProcess server = serve(lab, "--access=" + access, "--udp=127.0.0.1:0");
        HostPort udp = server.address("--udp");
        String report = "{\"service\": \"%s\", \"address\": \"127.0.0.1:%d\"}";

        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            for (String datagram : List.of(
                    report.formatted("cart", 1),
                    "Bearer the-token-of-a-stranger\n" + report.formatted("cart", 2),
                    "Bearer " + token + "\n" + report.formatted("bank", 3),
                    "Bearer " + token + "\r\n" + report.formatted("cart", 4))) {
                byte[] bytes = datagram.getBytes(UTF_8);
                socket.send(new DatagramPacket(bytes, bytes.length, new InetSocketAddress(udp.host(), udp.port())));
            }
        }

        HttpRequest listing = HttpRequest.newBuilder(URI.create("http://" + server.address("--http") + "/v1/services"))
                .header("Authorization", "Bearer " + token)
                .build();
        HttpClient http = HttpClient.newHttpClient();
        String tables = Lab.await("the last datagram")
                .until(
                        () -> http.send(listing, HttpResponse.BodyHandlers.ofString())
                                .body(),
                        body -> body.contains("127.0.0.1:4"));
        assertThat(Http.json(tables).findValuesAsText("address")).containsExactly("127.0.0.1:4");
    }

    /** Probes, and files that are the same on every server. */
    private static boolean isPublic(Route route) {
        return !route.path().startsWith("/v1/") && !route.path().equals("/metrics");
    }

    private static String pathOf(Route route) {
        return route.path().replace("{address}", "127.0.0.1:1").replaceAll("\\{\\w+}", "none");
    }

    private static ServerProcess serve(Lab lab, String... flags) throws InterruptedException {
        Lifetime lifetime = new Lifetime();
        lab.own(lifetime::close);
        Stream<String> places = Stream.of(
                "--xds=127.0.0.1:0", "--reports=127.0.0.1:0", "--http=127.0.0.1:0", "--data=" + lab.newPath("data"));
        return RoleCommand.Serve.start(
                lifetime, Stream.concat(places, Stream.of(flags)).toArray(String[]::new));
    }

    /** Java's client lets nobody choose the Host. */
    private static int ask(ServerProcess server, Route route, String host) throws IOException {
        HostPort http = server.address("--http");
        try (Socket socket = new Socket(http.host(), http.port())) {
            socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
            socket.getOutputStream()
                    .write("%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: 0\r\n\r\n"
                            .formatted(route.method(), pathOf(route), host)
                            .getBytes(UTF_8));
            String status = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
            return Integer.parseInt(status.substring(9, 12));
        }
    }

    private static Status.Code call(Channel channel, String method) {
        var empty = ProtoUtils.marshaller(Empty.getDefaultInstance());
        return new Visitor.Call<>(
                        channel,
                        MethodDescriptor.newBuilder(empty, empty)
                                .setFullMethodName(method)
                                .setType(MethodDescriptor.MethodType.UNARY)
                                .build())
                .once(Empty.getDefaultInstance());
    }

    private static List<String> methods(Channel channel) throws IOException, InterruptedException, StatusException {
        var reflection = ServerReflectionGrpc.newBlockingV2Stub(channel).serverReflectionInfo();
        reflection.write(
                ServerReflectionRequest.newBuilder().setListServices("").build());
        List<String> methods = new ArrayList<>();
        for (var service : reflection.read().getListServicesResponse().getServiceList()) {
            reflection.write(ServerReflectionRequest.newBuilder()
                    .setFileContainingSymbol(service.getName())
                    .build());
            ServerReflectionResponse found = reflection.read();
            FileDescriptorProto.parseFrom(found.getFileDescriptorResponse().getFileDescriptorProto(0))
                    .getServiceList()
                    .stream()
                    .filter(declared -> service.getName().endsWith("." + declared.getName()))
                    .flatMap(declared -> declared.getMethodList().stream())
                    .forEach(method -> methods.add(service.getName() + "/" + method.getName()));
        }
        reflection.cancel("done", null);
        return methods;
    }
}
