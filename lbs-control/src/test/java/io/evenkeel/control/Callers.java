package io.evenkeel.control;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** A model of clients that call a {@link Rig}'s endpoints by weight, one call at a time, and report what became of each. */
final class Callers {
    private static final int SECONDS = 5;

    final Rig rig;
    final List<Caller> callers = new ArrayList<>();

    /** By endpoint: the mean seconds that a call takes, and the fraction that fail. */
    final double[] latency;

    final double[] failing;

    /** What each endpoint reports of itself, or null. */
    IntFunction<Load> own = endpoint -> null;

    private final Random random;
    private int second;

    private record Call(double endsAt, boolean fails) {}

    final class Caller {
        final double rps;
        double ownErrors;
        double timeout = Double.POSITIVE_INFINITY;
        int[] subset = IntStream.range(0, latency.length).toArray();

        /** Changes what it says of endpoint 0. */
        UnaryOperator<Calls> lie = UnaryOperator.identity();

        private final long id = random.nextLong();
        private final List<List<Call>> open = IntStream.range(0, latency.length)
                .<List<Call>>mapToObj(endpoint -> new ArrayList<>())
                .toList();

        private Caller(double rps) {
            this.rps = rps;
        }

        /** They never end. They show as growth in the next report. */
        int newStreams;

        private Calls[] playRound() {
            double total = Arrays.stream(subset).mapToDouble(rig::share).sum();
            Calls[] all = new Calls[latency.length];
            Arrays.fill(all, new Calls(id, 0, 0, 0, 0, 0));
            for (int endpoint : subset) {
                all[endpoint] = call(endpoint, rps * rig.share(endpoint) / total);
            }
            double ownRate = Arrays.stream(all).mapToDouble(Calls::failed).sum()
                    / Math.max(1, Arrays.stream(all).mapToDouble(Calls::ended).sum());
            Arrays.setAll(all, i -> all[i].plus(new Calls(id, 0, 0, ownRate * all[i].ended(), 0, 0)));
            all[0] = lie.apply(all[0]);
            return all;
        }

        private Calls call(int endpoint, double rate) {
            List<Call> calls = open.get(endpoint);
            int before = calls.size();
            for (; endpoint == 0 && newStreams > 0; newStreams--) {
                calls.add(new Call(Double.POSITIVE_INFINITY, false));
            }
            int answered = 0;
            int failed = 0;
            double waiting = 0;
            for (int at = second; at < second + SECONDS; at++) {
                for (double t = random.nextExponential() / rate; t < 1; t += random.nextExponential() / rate) {
                    double takes = latency[endpoint] * (0.5 + 0.5 * random.nextExponential());
                    boolean fails = random.nextDouble() < failing[endpoint] || random.nextDouble() < ownErrors;
                    calls.add(new Call(at + t + Math.min(takes, timeout), fails || takes > timeout));
                }
                for (var each = calls.iterator(); each.hasNext(); ) {
                    Call call = each.next();
                    if (call.endsAt() <= at + 1) {
                        each.remove();
                        answered += call.fails() ? 0 : 1;
                        failed += call.fails() ? 1 : 0;
                    }
                }
                waiting += (double) calls.size() / SECONDS;
            }
            return new Calls(id, answered, failed, 0, waiting, calls.size() - before);
        }
    }

    Callers(Rig rig, int endpoints, long seed) {
        this.rig = rig;
        random = new Random(seed);
        latency = new double[endpoints];
        failing = new double[endpoints];
        Arrays.fill(latency, 0.02);
        double[] equal = new double[endpoints];
        Arrays.fill(equal, 1);
        rig.balancer.list(Rig.listed(equal), rig.now);
        rig.refresh();
    }

    Caller add(double rps) {
        callers.add(new Caller(rps));
        return callers.get(callers.size() - 1);
    }

    void hang(int endpoint) {
        latency[endpoint] = Double.POSITIVE_INFINITY;
    }

    /** What it held is answered. */
    void heal(int endpoint) {
        latency[endpoint] = 0.02;
        failing[endpoint] = 0;
        callers.forEach(caller -> caller.open.get(endpoint).replaceAll(call -> new Call(0, false)));
    }

    /** Returns the least share that any endpoint had in these rounds. */
    double play(int rounds) {
        double least = 1;
        for (int round = 0; round < rounds; round++) {
            rig.pass(Rig.INTERVAL);
            List<Calls[]> seen = callers.stream().map(Caller::playRound).toList();
            second += SECONDS;
            for (int i = 0; i < latency.length; i++) {
                report(i, seen);
            }
            rig.refresh();
            least = Math.min(
                    least,
                    IntStream.range(0, latency.length)
                            .mapToDouble(rig::share)
                            .min()
                            .orElseThrow());
        }
        return least;
    }

    private void report(int endpoint, List<Calls[]> seen) {
        List<Calls> calls = seen.stream()
                .map(all -> callers.size() > 8 ? all[endpoint].grouped() : all[endpoint])
                .toList();
        calls.stream()
                .reduce(Calls::plus)
                .ifPresent(sum -> rig.balancer.measure(
                        new Measurement(
                                Rig.address(endpoint),
                                "clients",
                                Measurement.Observer.CLIENTS,
                                new Load(
                                        null, null, null, sum.waiting(), sum.ended() / SECONDS, sum.failed() / SECONDS),
                                calls),
                        rig.now));
        Load load = own.apply(endpoint);
        if (load != null) {
            rig.report(endpoint, load);
        }
    }
}
