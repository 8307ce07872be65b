package io.evenkeel.lab.reporting;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Load;
import io.evenkeel.client.Access;
import io.evenkeel.client.report.EndpointIdentity;
import io.evenkeel.client.report.ReportChannel;
import io.evenkeel.client.report.ReportSender;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.ManagedChannel;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A lost report is usually hidden by the next. So the reports here are ones that nothing follows. */
@ExtendWith(LabExtension.class)
@EnabledOnOs(OS.LINUX)
class ProxyRestartIT {
    private static final String SERVICE = "cart";
    private static final String WARD = "127.0.0.1:1";

    @Test
    void reportersAndAgentsLoseNothingWhenTheirProxyIsReplacedOrStopped(Lab lab, @TempDir Path folder) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        String store = "--store=" + etcd.address();
        HostPort here = Ports.free();
        HostPort there = new HostPort("127.0.0.2", here.port());
        Server owner = Server.launch(lab, "serve", store);
        owner.configure(SERVICE, "expire_after: 1h");
        Server first = Server.launch(
                lab, "proxy", store, "--reports", here.toString(), "--drain=1s", "--takeover=" + folder.resolve("s"));
        Program process = lab.start("process", Map.of(), List.of("sleep", "3600"));
        Program agent = Product.start(
                lab,
                List.of(
                        "agent",
                        "--reports=proxies.test:" + here.port(),
                        "--service=" + SERVICE,
                        "--address=" + WARD,
                        "--interval=200ms",
                        "--pid=" + process.pid()),
                "-Djdk.net.hosts.file="
                        + lab.newFile("hosts", here.host() + " proxies.test\n" + there.host() + " proxies.test\n"));
        owner.awaitReady();
        first.awaitReady();
        Lab.await("the agent's endpoint").until(() -> owner.weights(SERVICE).containsKey(WARD));
        Newcomers newcomers = new Newcomers(lab, here);

        try (Repeater joining = new Repeater("newcomers", Duration.ofMillis(100), newcomers::add)) {
            newcomers.awaitAnother();
            Server second = first.handOver();
            newcomers.awaitAnother();

            // The agent is connected to the first address, since the other has never answered.
            Server other = Server.start(lab, "proxy", store, "--reports", there.toString());
            assertThat(second.program().stop()).isZero();
            process.kill();
            assertThat(agent.awaitExit()).isZero();
            Lab.await("the goodbye, through the other proxy").until(() -> {
                other.program().requireAlive();
                return owner.weights(SERVICE).get(WARD) == 0;
            });

            // These know one address, and have had nobody to tell.
            Lab.await("a failed attempt").until(() -> newcomers.failures() > 0);
            second.restart();
        }

        Lab.await("every newcomer's only report")
                .untilAsserted(() -> assertThat(owner.weights(SERVICE).keySet()).containsAll(newcomers.addresses()));
    }

    /** Endpoints that report once each, on one connection. */
    private static final class Newcomers {
        private static final int MOST_WAITING = 20;

        /** The longest pause between attempts. The senders are never started, so it brings no reports. */
        private static final Duration INTERVAL = Duration.ofSeconds(1);

        private final ReportChannel uplink;
        private final List<Newcomer> all = new CopyOnWriteArrayList<>();

        private record Newcomer(String address, ReportSender sender, CompletableFuture<Void> heard) {}

        Newcomers(Lab lab, HostPort proxy) {
            ManagedChannel channel = Access.PLAINTEXT.dial(proxy.toString());
            uplink = new ReportChannel(channel);
            lab.own(channel::shutdownNow);
            lab.own(() -> all.forEach(each -> each.sender.close()));
        }

        void add() {
            if (all.size() - heard() < MOST_WAITING) {
                String address = "127.0.0.3:" + (all.size() + 1);
                EndpointIdentity who = new EndpointIdentity(SERVICE, Address.parse("address", address), "", "");
                ReportSender sender = new ReportSender(
                        uplink, who, INTERVAL, () -> Load.NONE, Clock.systemUTC(), new Random(all.size()));
                all.add(new Newcomer(address, sender, sender.announce(false)));
            }
        }

        void awaitAnother() {
            long before = heard();
            Lab.await("a report to be accepted").until(() -> heard() > before);
        }

        long failures() {
            return all.stream().mapToLong(each -> each.sender.failures()).sum();
        }

        List<String> addresses() {
            return all.stream().map(Newcomer::address).toList();
        }

        private long heard() {
            return all.stream().filter(each -> each.heard.isDone()).count();
        }
    }
}
