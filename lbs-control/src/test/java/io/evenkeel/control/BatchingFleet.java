package io.evenkeel.control;

import com.google.common.collect.EvictingQueue;
import com.google.common.math.Quantiles;
import com.google.common.math.Stats;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * A model of LLM servers whose pages are scraped. Each runs a batch of requests, the slower the more there are, and queues the rest.
 *
 * @param speeds of the servers, where the usual is 1
 * @param seconds that a request takes on average, alone on a usual server
 * @param demand as a fraction of what the fleet can do with full batches
 * @param batch the most requests that a server runs at once
 * @param cache the part of its cache that a full batch takes on average
 */
@SuppressWarnings("ArrayRecordComponent")
record BatchingFleet(double[] speeds, double seconds, double demand, int batch, double cache) {
    private static final int STEPS_PER_ROUND = 40;
    private static final double ROUND = 5;
    private static final double STEP = ROUND / STEPS_PER_ROUND;

    /** A full batch makes each of its requests take this many times as long. */
    private static final double SLOWDOWN = 3;

    /** Times are from a request's arrival to its end, or to the end of the run. Shares are of an equal one. */
    record Outcome(double p90, double leastShare, int roundsWithSuspects) {}

    private static final class Request {
        final double arrival;
        final double size;
        double left;

        Request(double arrival, double size, double work) {
            this.arrival = arrival;
            this.size = size;
            left = work;
        }
    }

    private final class Server {
        final List<Request> held = new ArrayList<>();
        final EvictingQueue<Integer> pages = EvictingQueue.create(6);
        double credit;
        int finished;

        void step(double speed, double now, List<Double> times) {
            List<Request> running = running();
            double work = STEP * speed / (1 + (SLOWDOWN - 1) * running.size() / batch);
            running.forEach(request -> request.left -= work);
            running.stream().filter(request -> request.left <= 0).forEach(request -> {
                times.add(now - request.arrival);
                finished++;
            });
            running.removeIf(request -> request.left <= 0);
        }

        /** As scraping has it: the cache at this instant, and the requests as the mean of six pages. */
        Load scrape() {
            pages.add(held.size());
            double used =
                    running().stream().mapToDouble(request -> request.size).sum() * cache / batch;
            double rps = finished / ROUND;
            finished = 0;
            return Load.of(figure -> switch (figure) {
                case INFLIGHT -> Stats.meanOf(pages);
                case UTILIZATION -> Math.min(1, used);
                case RPS -> rps;
                case EPS -> 0;
                default -> Double.NaN;
            });
        }

        private List<Request> running() {
            return held.subList(0, Math.min(batch, held.size()));
        }
    }

    /** A seed gives every strategy the same requests, which one client deals in turn by weight. */
    Outcome play(String strategy, long seed, int rounds) {
        ServiceConfig plain = ServiceConfig.defaults(Rig.SERVICE);
        ServiceConfig config = new ServiceConfig(
                Rig.SERVICE,
                plain.discovery(),
                Map.of(strategy, 100.0),
                Set.of(Metric.CPU, Metric.INFLIGHT, Metric.UTILIZATION),
                plain.interval(),
                plain.expireAfter(),
                plain.slowStart(),
                plain.clients());
        Balancer balancer = new Balancer(config, Strategies.builtIn(), null, 0);
        SplittableRandom random = new SplittableRandom(seed);
        List<Server> servers =
                Arrays.stream(speeds).mapToObj(speed -> new Server()).toList();
        double[] shares = Arrays.stream(speeds).map(speed -> 1).toArray();
        double rate = demand * Arrays.stream(speeds).sum() * batch / SLOWDOWN / seconds;
        List<Double> times = new ArrayList<>();
        double arrival = 0;
        double leastShare = 1;
        int roundsWithSuspects = 0;
        for (int round = 1; round <= rounds; round++) {
            for (int step = 1; step <= STEPS_PER_ROUND; step++) {
                double now = (round - 1) * ROUND + step * STEP;
                for (; arrival < now; arrival += random.nextExponential() / rate) {
                    next(servers, shares).held.add(new Request(arrival, skewed(random), seconds * skewed(random)));
                }
                for (int i = 0; i < speeds.length; i++) {
                    servers.get(i).step(speeds[i], now, times);
                }
            }
            long now = round * config.interval().toNanos();
            for (int i = 0; i < speeds.length; i++) {
                balancer.report(
                        Report.of(Rig.SERVICE, Rig.address(i), servers.get(i).scrape()), now);
            }
            shares = balancer.round(now).table().endpoints().stream()
                    .mapToDouble(row -> (double) row.weight() / Endpoint.MEAN_WEIGHT)
                    .toArray();
            leastShare = Math.min(leastShare, Arrays.stream(shares).min().orElseThrow());
            roundsWithSuspects += balancer.summary(now).suspects().isEmpty() ? 0 : 1;
        }
        servers.forEach(server -> server.held.forEach(request -> times.add(rounds * ROUND - request.arrival)));
        return new Outcome(Quantiles.percentiles().index(90).compute(times), leastShare, roundsWithSuspects);
    }

    private static Server next(List<Server> servers, double[] shares) {
        Server next = servers.get(0);
        for (int i = 0; i < shares.length; i++) {
            Server server = servers.get(i);
            server.credit += shares[i];
            next = server.credit > next.credit ? server : next;
        }
        next.credit -= Arrays.stream(shares).sum();
        return next;
    }

    /** Log-normal, with a mean of 1. */
    private static double skewed(SplittableRandom random) {
        return Math.exp(0.8 * random.nextGaussian() - 0.32);
    }
}
