package io.evenkeel.lab.reporting;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.sun.net.httpserver.HttpServer;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The agent's peak resident memory, after reporting at a fast pace. Needs Linux, openssl and curl. Exits 1 at 100 MiB. */
public final class AgentBenchmark {
    private static final int BUDGET_MIB = 100;
    private static final int PAGE_SERIES = 2000;

    /** As many as one endpoint sends in 50 minutes at the default interval. */
    private static final int REPORTS = 600;

    private final Lab lab;
    private final Multiset<String> measuredReports = ConcurrentHashMultiset.create();

    private final Path certificate;
    private final HostPort http = Ports.free();

    private record Case(String name, Program agent, int reports) {}

    private AgentBenchmark(Lab lab) {
        this.lab = lab;
        certificate = lab.newPath("certificate.pem");
    }

    public static void main(String[] args) throws IOException {
        boolean met = true;
        try (Lab lab = new Lab(Files.createTempDirectory("evenkeel-agent-"))) {
            AgentBenchmark benchmark = new AgentBenchmark(lab);
            List<Case> cases = benchmark.start();
            benchmark.scrape();
            for (Case each : cases) {
                met &= benchmark.peakMib(each) < BUDGET_MIB;
            }
        }
        System.exit(met ? 0 : 1);
    }

    private List<Case> start() throws IOException {

        Path key = lab.newPath("key.pem");
        String openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
                + " -out " + certificate.getFileName() + " -keyout " + key.getFileName();
        lab.start("openssl", Map.of(), Splitter.on(' ').splitToList(openssl)).awaitExit();
        String plain = "--reports=" + listen(InsecureServerCredentials.create());
        String secure = "--reports="
                + listen(TlsServerCredentials.newBuilder()
                        .keyManager(certificate.toFile(), key.toFile())
                        .trustManager(certificate.toFile())
                        .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
                        .build());
        String page = "--scrape=http://" + servePage() + "/";
        String one = "--address=127.0.0.1:8080";
        String many = "--endpoints="
                + lab.newFile(
                        "endpoints.yaml",
                        IntStream.range(0, 100)
                                .mapToObj(i -> "  - address: 127.0.0.1:" + (8000 + i) + "\n")
                                .collect(Collectors.joining("", "endpoints:\n", "")));
        return List.of(
                agent("process", REPORTS, plain, one, "--interval=100ms"),
                agent("process-and-page", REPORTS, plain, one, "--interval=100ms", page, "--inflight=active"),
                agent(
                        "the-same-with-tls-http-and-takeover",
                        REPORTS,
                        secure,
                        one,
                        "--interval=100ms",
                        page,
                        "--inflight=active",
                        "--tls-ca=" + certificate,
                        "--tls-cert=" + certificate,
                        "--tls-key=" + key,
                        "--http=" + http,
                        "--takeover=agent.sock"),
                agent("100-endpoints", 2 * REPORTS, plain, many, "--interval=5s"));
    }

    /** As Prometheus would, which loads the classes that write the page. */
    private void scrape() {
        String curl = "curl -sSf -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused --cacert "
                + certificate.getFileName() + " https://" + http + "/metrics";
        Preconditions.checkState(
                lab.start("curl", Map.of(), Splitter.on(' ').splitToList(curl)).awaitExit() == 0,
                "cannot read the agent's metrics");
    }

    private Case agent(String name, int reports, String... flags) {
        List<String> arguments = new ArrayList<>(List.of(
                "agent", "--service=" + name, "--pid=" + ProcessHandle.current().pid()));
        arguments.addAll(List.of(flags));
        return new Case(name, Product.start(lab, arguments), reports);
    }

    private double peakMib(Case measured) throws IOException {
        // Patience is for each report, so a busy host only takes longer.
        while (measuredReports.count(measured.name) < measured.reports) {
            int before = measuredReports.count(measured.name);
            Lab.await(measured.name + " to report").until(() -> {
                measured.agent.requireAlive();
                return measuredReports.count(measured.name) > before;
            });
        }
        String peak = Files.readAllLines(Path.of("/proc/" + measured.agent.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .findFirst()
                .orElseThrow();
        double mib = Long.parseLong(CharMatcher.inRange('0', '9').retainFrom(peak)) / 1024.0;
        System.out.printf(
                Locale.ROOT,
                "%-36s %5.1f MiB after %d reports%n",
                measured.name,
                mib,
                measuredReports.count(measured.name));
        return mib;
    }

    private HostPort listen(ServerCredentials credentials) throws IOException {
        HostPort address = Ports.free();
        Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(address.host(), address.port()), credentials)
                .addService(new LoadReportingGrpc.LoadReportingImplBase() {
                    @Override
                    public void report(ReportBatch batch, StreamObserver<ReportAck> acks) {
                        batch.getReportsList().stream()
                                .filter(report -> report.hasCpu())
                                .forEach(report -> measuredReports.add(report.getService()));
                        acks.onNext(ReportAck.getDefaultInstance());
                        acks.onCompleted();
                    }
                })
                .build()
                .start();
        lab.own(server::shutdownNow);
        return address;
    }

    private HostPort servePage() throws IOException {
        byte[] page = IntStream.range(0, PAGE_SERIES)
                .mapToObj(
                        i -> (i % 100 == 0 ? "active" : "latency_seconds_bucket") + "{route=\"/api/v1/" + i + "\"} 1\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        HostPort address = Ports.free();
        HttpServer server = HttpServer.create(new InetSocketAddress(address.host(), address.port()), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
            exchange.close();
        });
        server.start();
        lab.own(() -> server.stop(0));
        return address;
    }
}
