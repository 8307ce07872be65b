package io.evenkeel.control;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Measurement.Observer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/**
 * Pods whose CPU is known only as Kubernetes knows it, around a real balancer at its default settings. Each pod's counter is
 * sampled every 10 to 20 s, as cAdvisor does it, and a reader takes the rate between the samples that it sees. Time passes a
 * second at a time, and clients take two to follow a table.
 */
final class SampledFleet {
    /** How many seconds lie between reads of the kubelets, and then between reads of what was made of them. */
    record Path(int scrape, int poll) {
        static final Path KUBELET = new Path(5, 1);
        static final Path METRICS_API = new Path(15, 10);
        static final Path SLOW_METRICS_API = new Path(60, 10);
    }

    private record Sample(double seconds, double used) {}

    static final class Pod {
        /** The CPU that its requests cost, over the usual. */
        double cost = 1;

        boolean hung;
        private double used;
        private double drift;
        private double requests;
        private double open;
        private int nextSample;
        private int phase;
        private Sample sample;
        private Sample scraped;
        private double rate = Double.NaN;
    }

    private static final double UPKEEP = 0.03;
    private static final double RPS = 100;

    final List<Pod> pods = new ArrayList<>();
    /** The work of a usual pod at an equal share, by the second. */
    DoubleUnaryOperator demand = second -> 0.5;
    /** Whether clients report requests, failures and open requests every 5 s. */
    boolean clientsReport;

    private final Rig rig = new Rig(Rig.LISTED, Rig.PID);
    private final Deque<double[]> tables = new ArrayDeque<>();
    private final Random random;
    private final Path path;
    private int second;

    /** Costs run evenly from 0.58 to 1.42 of their mean, so that round robin's max/avg is 1.4. */
    SampledFleet(long seed, int size, Path path) {
        this.random = new Random(seed);
        this.path = path;
        double[] equal = new double[size];
        Arrays.fill(equal, 1);
        tables.addAll(List.of(equal, equal));
        for (int i = 0; i < size; i++) {
            Pod pod = new Pod();
            pod.cost = 0.575 + 0.85 * i / (size - 1);
            pod.sample = new Sample(-random.nextInt(10), 0);
            pod.nextSample = (int) pod.sample.seconds + 10 + random.nextInt(11);
            pod.phase = path.equals(Path.KUBELET) ? random.nextInt(5) : 0;
            pods.add(pod);
        }
        rig.balancer.list(Rig.listed(equal), rig.now);
        rig.refresh();
    }

    /** Returns for each second the busiest pod's load, without its noise, over the mean. */
    double[] run(int seconds) {
        double[] spread = new double[seconds];
        for (int i = 0; i < seconds; i++) {
            step();
            var loads = IntStream.range(0, pods.size())
                    .mapToDouble(pod -> UPKEEP + work(pod))
                    .summaryStatistics();
            spread[i] = loads.getMax() / loads.getAverage();
        }
        return spread;
    }

    double share(int pod) {
        return tables.getFirst()[pod];
    }

    List<String> reasons() {
        return IntStream.range(0, pods.size())
                .mapToObj(pod -> rig.balancer
                        .explain(Rig.address(pod), rig.now)
                        .orElseThrow()
                        .rule())
                .toList();
    }

    private double work(int pod) {
        return pods.get(pod).hung ? 0 : demand.applyAsDouble(second) * share(pod) * pods.get(pod).cost;
    }

    private void step() {
        second++;
        for (int i = 0; i < pods.size(); i++) {
            Pod pod = pods.get(i);
            // Requests come at random, and a pod's neighbours slow it by a percent or so for half a minute at a time.
            double luck = Math.max(0, 1 + random.nextGaussian() / Math.sqrt(RPS * share(i)));
            pod.drift += -pod.drift / 30 + 0.0025 * random.nextGaussian();
            // Its first sample is from before the run.
            double seconds = second == 1 ? 1 - pod.sample.seconds : 1;
            pod.used += seconds * UPKEEP + work(i) * (luck * Math.exp(pod.drift) + seconds - 1);
            pod.requests += 2 * RPS * demand.applyAsDouble(second) * share(i) * luck;
            observe(i, pod);
        }
        rig.pass(Duration.ofSeconds(1).toNanos());
        tables.removeFirst();
        tables.add(IntStream.range(0, pods.size()).mapToDouble(rig::share).toArray());
    }

    private void observe(int i, Pod pod) {
        if (second >= pod.nextSample) {
            pod.sample = new Sample(second, pod.used);
            pod.nextSample = second + 10 + random.nextInt(11);
        }
        if ((second + pod.phase) % path.scrape == 0 && !pod.sample.equals(pod.scraped)) {
            if (pod.scraped != null) {
                pod.rate = (pod.sample.used - pod.scraped.used) / (pod.sample.seconds - pod.scraped.seconds);
            }
            pod.scraped = pod.sample;
        }
        if ((second + 7) % path.poll == 0 && !Double.isNaN(pod.rate)) {
            rig.balancer.measure(
                    new Measurement(Rig.address(i), "kubernetes", Observer.HOST, Rig.cpu(pod.rate)), rig.now);
            pod.rate = Double.NaN;
        }
        if (clientsReport && second % 5 == 2) {
            double rps = pod.requests / 5;
            pod.requests = 0;
            // Open requests are one instant's count.
            double usual = rps * 0.03 * pod.cost;
            double open = pod.hung ? rps : Math.max(0, Math.rint(usual + Math.sqrt(usual) * random.nextGaussian()));
            Load load = new Load(null, null, null, open, rps, pod.hung ? rps : 0);
            Calls calls = new Calls(1, pod.hung ? 0 : 5 * rps, pod.hung ? 5 * rps : 0, 0, open, open - pod.open);
            pod.open = open;
            rig.balancer.measure(
                    new Measurement(Rig.address(i), "clients", Observer.CLIENTS, load, List.of(calls)), rig.now);
        }
    }
}
