package io.evenkeel.lab.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Real Redis replicas behind the printed TCP listener. A replica's load is its real number of clients, times a fixed cost. */
@ExtendWith(LabExtension.class)
class TcpIT {
    private static final String SERVICE = "redis";
    private static final double[] COSTS = {1, 1.5, 2};
    private static final int CONNECTIONS = 130;
    private static final Duration INTERVAL = Duration.ofMillis(200);

    @Test
    void weightsWaitForOldConnectionsAndNewOnesLevelTheReplicas(Lab lab, Server serve) {
        Redis primary = Redis.start(lab);
        List<Redis> replicas =
                Stream.generate(() -> primary.replica(lab)).limit(COSTS.length).toList();
        serve.configure(
                SERVICE,
                "interval: 200ms\nendpoints: "
                        + replicas.stream().map(Redis::address).toList());
        HostPort listener = Ports.free();
        Envoy envoy = Envoy.start(lab, serve.xds(), "--services=none", "--tcp=" + SERVICE + "=" + listener);
        Lab.await("Envoy to have the replicas")
                .until(() -> envoy.stat("cluster.redis.membership_total") == COSTS.length);
        List<RedisConnection> old = connect(lab, listener, CONNECTIONS);
        Lab.await("Envoy to count them").until(() -> status(serve).contains("1 client reports"));
        AtomicInteger rounds = new AtomicInteger();
        Repeater reports = lab.own(new Repeater("reports", INTERVAL, () -> {
            report(serve, replicas);
            rounds.incrementAndGet();
        }));

        Lab.await("many rounds").until(() -> rounds.get() > 50);
        Lab.await("the weights to wait where they would be level").untilAsserted(() -> {
            Map<String, Integer> weights = serve.weights(SERVICE);
            assertThat(replicas.stream()
                            .mapToDouble(
                                    replica -> weights.get(replica.address().toString()))
                            .toArray())
                    .containsExactly(new double[] {13_846, 9231, 6923}, within(200.0));
            assertThat(status(serve))
                    .contains("Old connections keep 1 endpoint busier")
                    .doesNotContain("suspect");
        });

        reports.close();
        old.forEach(RedisConnection::close);
        var unused = connect(lab, listener, CONNECTIONS);
        Lab.await("the replicas to be level").untilAsserted(() -> {
            var loads = Arrays.stream(loads(replicas)).summaryStatistics();
            assertThat(loads.getMax() / loads.getAverage()).isLessThanOrEqualTo(1.05);
        });

        replicas.get(0).program().kill();
        assertThat(connect(lab, listener, 10))
                .map(connection -> connection.info("server", "tcp_port"))
                .doesNotContain((long) replicas.get(0).address().port());
    }

    private static List<RedisConnection> connect(Lab lab, HostPort listener, int count) {
        return Stream.generate(() -> {
                    RedisConnection connection = lab.own(new RedisConnection(listener));
                    assertThat(connection.eval("return 7")).isEqualTo(7);
                    return connection;
                })
                .limit(count)
                .toList();
    }

    private static void report(Server serve, List<Redis> replicas) {
        double[] loads = loads(replicas);
        serve.report(IntStream.range(0, loads.length)
                .mapToObj(i -> Map.of(
                        "service", SERVICE, "address", replicas.get(i).address().toString(), "cpu", loads[i]))
                .toList());
    }

    /** Two of a replica's clients are its primary and this test. */
    private static double[] loads(List<Redis> replicas) {
        return IntStream.range(0, COSTS.length)
                .mapToDouble(i -> COSTS[i]
                        * (double) (replicas.get(i).direct().info("clients", "connected_clients") - 2)
                        / CONNECTIONS)
                .toArray();
    }

    private static String status(Server serve) {
        return Product.runHere("status", SERVICE, "--http=" + serve.http()).out();
    }
}
