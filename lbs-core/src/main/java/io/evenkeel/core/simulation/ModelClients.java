package io.evenkeel.core.simulation;

import java.util.Arrays;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** The callers of a model fleet. Each divides its requests among its own endpoints, by weight. */
final class ModelClients {
    private static final double SIZE_SPREAD = 0.5;

    private final double[] sizes;
    private final int[][] subsets;

    ModelClients(Scenario.Clients clients, int endpoints, RandomGenerator random) {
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

    /** Each endpoint's fraction of all requests. */
    double[] split(double[] weights) {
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
        return shares;
    }
}
