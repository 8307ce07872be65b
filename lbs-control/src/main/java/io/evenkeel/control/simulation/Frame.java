package io.evenkeel.control.simulation;

import io.evenkeel.control.statistics.Sample;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The truth about a model fleet in one round, free of the noise that reports carry. Endpoints go by number. */
public final class Frame {
    /**
     * One endpoint that is present.
     *
     * @param traffic its requests over an equal share of its shard's
     * @param cpu at 1 it is saturated
     * @param load its CPU over its shard's mean
     * @param sick whether it stalls or fails
     */
    public record Server(double traffic, double cpu, double load, boolean sick) {}

    private final SortedMap<Integer, Server> servers = new TreeMap<>();
    private final double crossZoneShare;
    private final boolean published;

    /** {@code cpu} is NaN for an endpoint that is absent. */
    Frame(Layout layout, double[] shares, double[] cpu, IntPredicate sick, double crossZoneShare, boolean published) {
        this.crossZoneShare = crossZoneShare;
        this.published = published;
        Map<Integer, List<Integer>> shards = IntStream.range(0, cpu.length)
                .filter(i -> !Double.isNaN(cpu[i]))
                .boxed()
                .collect(Collectors.groupingBy(layout::shardOf));
        for (List<Integer> shard : shards.values()) {
            double meanShare = Sample.of(shard, i -> shares[i]).mean();
            double meanCpu = Sample.of(shard, i -> cpu[i]).mean();
            for (int i : shard) {
                servers.put(
                        i,
                        new Server(
                                meanShare > 0 ? shares[i] / meanShare : 0,
                                cpu[i],
                                meanCpu > 0 ? cpu[i] / meanCpu : 1,
                                sick.test(i)));
            }
        }
    }

    /** By number. */
    public Map<Integer, Server> servers() {
        return Collections.unmodifiableMap(servers);
    }

    /** The fraction of requests that left their client's zone. */
    public double crossZoneShare() {
        return crossZoneShare;
    }

    public double meanCpu() {
        return servers.isEmpty() ? 0 : Sample.of(servers.values(), Server::cpu).mean();
    }

    public double maxOverAvg() {
        return loadAt(1);
    }

    public double p95OverAvg() {
        return loadAt(0.95);
    }

    /** Whether the round's reports led to a new table. */
    public boolean published() {
        return published;
    }

    private double loadAt(double quantile) {
        return servers.isEmpty() ? 1 : Sample.of(servers.values(), Server::load).quantile(quantile);
    }
}
