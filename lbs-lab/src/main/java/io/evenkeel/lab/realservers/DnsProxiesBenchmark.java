package io.evenkeel.lab.realservers;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.DnsProxy;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "dns-proxies",
        mixinStandardHelpOptions = true,
        description = "Levels the servers of real-servers behind HAProxy and behind NGINX, set up as the manual says.")
public final class DnsProxiesBenchmark implements Callable<Integer> {
    private static final double TARGET = 1.05;
    private static final int RATE = 60;
    private static final Duration ROUND_ROBIN = Duration.ofSeconds(15);
    private static final Duration WINDOW = Duration.ofSeconds(50);

    @Option(names = "--windows", description = "How many of 50 s to measure. Default: ${DEFAULT-VALUE}.")
    private int windows = 4;

    private record Side(DnsProxy proxy, List<WebServer> servers, Load load) {}

    public static void main(String[] args) {
        System.exit(new CommandLine(new DnsProxiesBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        try (Lab lab = Experiment.newLab()) {
            Server serve = Server.start(lab, "serve", "--dns", Ports.free().toString());
            List<Side> sides = new ArrayList<>();
            for (DnsProxy proxy : DnsProxy.values()) {
                serve.configure(proxy.toString(), "strategy: round_robin");
                sides.add(start(lab, serve, proxy));
            }
            // What a cold load generator left in the servers' queues has gone by then.
            Uninterruptibles.sleepUninterruptibly(Load.TIMEOUT);
            Experiment.header("seconds under pid", "proxy", "max/avg", "failed requests");
            measure("none", sides, ROUND_ROBIN);
            sides.forEach(side -> serve.configure(side.proxy().toString(), "strategy: pid"));
            double last = Double.NaN;
            for (int i = 0; i < windows; i++) {
                last = measure(i * WINDOW.toSeconds() + " to " + (i + 1) * WINDOW.toSeconds(), sides, WINDOW);
            }
            return last <= TARGET ? 0 : 1;
        }
    }

    private static Side start(Lab lab, Server serve, DnsProxy proxy) throws IOException {
        String service = proxy.toString();
        List<WebServer> servers = new ArrayList<>();
        for (Machine machine : Machine.values()) {
            servers.add(new WebServer(lab, machine));
        }
        for (WebServer server : servers) {
            Product.start(
                    lab,
                    List.of(
                            "agent",
                            "--reports=" + serve.reports(),
                            "--service=" + service,
                            "--address=" + server.address,
                            "--pid-file=" + server.pidFile));
        }
        Lab.await("every agent to report").until(() -> serve.weights(service).size() == servers.size());
        // One NGINX sends each server about ten requests a second, for which the manual advises round robin.
        HostPort listener = proxy.start(lab, serve.dns(), printed -> printed.replace("random;", ""), service);
        Client client = Envoy.httpClient(lab, listener);
        Lab.await(proxy + " to have servers").until(() -> client.call(service) instanceof Client.Answer.Served);
        return new Side(proxy, servers, lab.own(new Load(listener, service, RATE)));
    }

    /** Returns the greater max/avg. */
    private static double measure(String when, List<Side> sides, Duration window) {
        sides.forEach(side -> side.servers().forEach(WebServer::takeCpu));
        Uninterruptibles.sleepUninterruptibly(window);
        double worst = 0;
        for (Side side : sides) {
            DoubleSummaryStatistics cpu = side.servers().stream()
                    .mapToDouble(server -> (double) server.takeCpu().toMillis())
                    .summaryStatistics();
            double spread = cpu.getMax() / cpu.getAverage();
            Experiment.row(
                    when, side.proxy(), "%.3f".formatted(spread), side.load().takeFailed());
            worst = Math.max(worst, spread);
        }
        return worst;
    }
}
