package io.evenkeel.control.squeeze;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Address;
import io.evenkeel.api.Calls;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.squeeze.QueueModel.Interval;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Model servers under Poisson traffic, with a real balancer between their reports and a squeeze of the first of them. */
final class SqueezedFleet {
    /** In rounds. */
    static final int WARM_UP = 6;

    private static final double SECONDS = ServiceConfig.DEFAULT_INTERVAL.toSeconds();

    final List<QueueModel> servers;
    double rps;
    /** The standard deviation of the logarithm of a request's work. */
    double spread = 0.5;
    /** As gRPC does. Otherwise they are taken in turn, by weight, as Envoy does. */
    boolean picksAtRandom;
    /** The most that clients will multiply a weight by. */
    double obeyedFactor = Double.POSITIVE_INFINITY;

    /** What a server says of itself. */
    Function<Interval, Load> reports = SqueezedFleet::everything;

    boolean clientsReport;

    @Nullable
    String trouble;

    final Balancer balancer;
    long requests;
    /** The share of the traffic that the first server's weight stood for, round by round. */
    final List<Double> shares = new ArrayList<>();

    private final ServiceConfig config = ServiceConfig.defaults("cart");
    private final Random random;
    private final double[] credit;
    private double time;
    private List<Endpoint> rows = List.of();

    /** {@code busy} is the fraction of their capacity that is used. */
    SqueezedFleet(long seed, int size, int workers, double work, double busy) {
        random = new Random(seed);
        servers =
                Stream.generate(() -> new QueueModel(workers, work)).limit(size).toList();
        credit = new double[size];
        rps = busy * size * workers / work;
        balancer = new Balancer(config, Strategies.builtIn(), null, 0);
    }

    static Address address(int server) {
        return Address.parse("10.0.0." + (server + 1) + ":80");
    }

    /** Its CPU is a fifth used when every worker is. */
    static Load everything(Interval interval) {
        return new Load(
                0.2 * interval.busy(), null, null, interval.meanInflight(), rps(interval), interval.failed() / SECONDS);
    }

    static Load onlyCpu(Interval interval) {
        return new Load(0.5 * interval.busy(), null, null, null, null, null);
    }

    /** Servers count only the requests that they have begun. */
    void hideQueues() {
        reports = interval -> new Load(
                0.2 * interval.busy(),
                null,
                null,
                interval.busy() * servers.get(0).workers,
                interval.answered() / SECONDS,
                0.0);
    }

    static double rps(Interval interval) {
        return (interval.answered() + interval.failed()) / SECONDS;
    }

    @CanIgnoreReturnValue
    Surroundings warmUp() {
        for (int round = 0; round < WARM_UP; round++) {
            round(1);
        }
        return surroundings();
    }

    Squeeze squeeze() {
        return squeeze(test -> {});
    }

    /** Runs a test to its end, and then the round in which a queue drains. */
    Squeeze squeeze(Consumer<Squeeze> beforeEachRound) {
        Surroundings start = warmUp();
        assertThat(Eligibility.refusal(start, address(0))).isEmpty();
        Squeeze test = new Squeeze(start, address(0), Squeeze.DEFAULT_SLOWDOWN, now());
        balancer.hold("a squeeze");
        requests = 0;
        servers.forEach(server -> server.failures = 0);
        while (test.phase() != Squeeze.Phase.ENDED) {
            beforeEachRound.accept(test);
            round(test.factor());
            test.round(surroundings(), now());
        }
        round(test.factor());
        return test;
    }

    double failedShare() {
        return servers.stream().mapToDouble(server -> server.failures).sum() / requests;
    }

    double time() {
        return time;
    }

    Surroundings surroundings() {
        return new Surroundings(config, balancer.pools(), rows, trouble);
    }

    private void round(double factor) {
        double[] weights = IntStream.range(0, servers.size())
                .mapToDouble(i -> rows.stream()
                        .filter(row -> row.address().equals(address(i)))
                        .mapToDouble(Endpoint::weight)
                        .findAny()
                        .orElse(1))
                .toArray();
        weights[0] *= Math.min(factor, obeyedFactor);
        double total = Arrays.stream(weights).sum();
        shares.add(weights[0] / total);
        for (double at = time + random.nextExponential() / rps;
                at < time + SECONDS;
                at += random.nextExponential() / rps) {
            requests++;
            servers.get(pick(weights, total)).take(at, Math.exp(spread * (random.nextGaussian() - spread / 2)), random);
        }
        time += SECONDS;
        for (int i = 0; i < servers.size(); i++) {
            tell(address(i), servers.get(i).close(time - SECONDS, time));
        }
        rows = Objects.requireNonNull(balancer.round(now()).table()).endpoints();
    }

    private void tell(Address address, Interval interval) {
        var unused = balancer.report(Report.of("cart", address, reports.apply(interval)), now());
        if (clientsReport) {
            Load seen =
                    new Load(null, null, null, (double) interval.open(), rps(interval), interval.failed() / SECONDS);
            Calls calls = new Calls(1, interval.answered(), interval.failed(), 0, interval.open(), interval.growth());
            balancer.measure(
                    new Measurement(
                            address, Measurement.CLIENTS_ORIGIN, Measurement.Observer.CLIENTS, seen, List.of(calls)),
                    now());
        }
    }

    private int pick(double[] weights, double total) {
        if (picksAtRandom) {
            double left = random.nextDouble() * total;
            int chosen = 0;
            while (chosen < weights.length - 1 && (left -= weights[chosen]) >= 0) {
                chosen++;
            }
            return chosen;
        }
        int chosen = 0;
        for (int i = 0; i < weights.length; i++) {
            credit[i] += weights[i] / total;
            chosen = credit[i] > credit[chosen] ? i : chosen;
        }
        credit[chosen]--;
        return chosen;
    }

    long now() {
        return (long) (time * 1e9);
    }
}
