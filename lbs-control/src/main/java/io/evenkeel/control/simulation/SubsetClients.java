package io.evenkeel.control.simulation;

import io.evenkeel.api.RoutingTable;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Clients that each use endpoints of their own choice, and divide their requests among them by weight. */
final class SubsetClients implements ModelClients {
    private final Layout layout;
    private final double[] sizes;
    private final int[][] subsets;

    /** Clients that pick at random. */
    SubsetClients(Scenario.Clients clients, Layout layout, RandomGenerator random) {
        this.layout = layout;
        int endpoints = layout.size();
        boolean all = clients.subset() == 0 || clients.subset() >= endpoints;
        int subset = all ? endpoints : clients.subset();
        // Clients that see every endpoint act as one.
        sizes = new double[all ? 1 : clients.count()];
        subsets = new int[sizes.length][];
        int[] deck = IntStream.range(0, endpoints).toArray();
        for (int client = 0; client < sizes.length; client++) {
            sizes[client] = Math.exp(random.nextGaussian(0, SIZE_SPREAD));
            for (int i = 0; i < subset; i++) {
                int drawn = random.nextInt(i, endpoints);
                int card = deck[drawn];
                deck[drawn] = deck[i];
                deck[i] = card;
            }
            subsets[client] = Arrays.copyOf(deck, subset);
        }
    }

    /** One client for each shard. */
    SubsetClients(List<Double> shards, Layout layout) {
        this.layout = layout;
        sizes = shards.stream().mapToDouble(Double::doubleValue).toArray();
        subsets = new int[sizes.length][];
        Arrays.setAll(
                subsets,
                shard -> IntStream.range(0, layout.size())
                        .filter(i -> layout.shardOf(i) == shard)
                        .toArray());
    }

    @Override
    public Split split(RoutingTable table, IntPredicate reachable) {
        double[] weights = layout.weights(table);
        Arrays.setAll(weights, i -> reachable.test(i) ? weights[i] : 0);
        double[] shares = new double[weights.length];
        double total = Arrays.stream(sizes).sum();
        for (int client = 0; client < sizes.length; client++) {
            double sum = 0;
            for (int endpoint : subsets[client]) {
                sum += weights[endpoint];
            }
            double perWeight = sum > 0 ? sizes[client] / total / sum : 0;
            for (int endpoint : subsets[client]) {
                shares[endpoint] += perWeight * weights[endpoint];
            }
        }
        return new Split(shares, 0);
    }
}
