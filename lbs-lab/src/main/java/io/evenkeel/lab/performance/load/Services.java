package io.evenkeel.lab.performance.load;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** The services of a benchmark are numbered from 0. */
public final class Services {
    private static final String PREFIX = "service-";

    private Services() {}

    public static String name(int service) {
        return PREFIX + service;
    }

    public static int number(String name) {
        return Integer.parseInt(name, PREFIX.length(), name.length(), 10);
    }

    /** Different ones, chosen at random. */
    public static int[] some(Random random, int count, int services) {
        return random.ints(0, services).distinct().limit(count).toArray();
    }

    public static List<String> names(int[] services) {
        return Arrays.stream(services).mapToObj(Services::name).toList();
    }
}
