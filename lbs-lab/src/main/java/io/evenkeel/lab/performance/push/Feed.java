package io.evenkeel.lab.performance.push;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.evenkeel.api.Endpoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What a contender serves, from its arguments: port, services, and endpoints in each. Every change raises all of a
 * service's weights by one, so the first weight tells a client which change it has.
 */
record Feed(int port, int services, int endpoints) {
    static final String READY = "ready";

    static Feed of(String[] args) {
        return new Feed(Integer.parseInt(args[0]), Integer.parseInt(args[1]), Integer.parseInt(args[2]));
    }

    static String ip(int service, int endpoint) {
        return "10." + service / 250 + "." + service % 250 + "." + endpoint;
    }

    static int weight(int generation, int endpoint) {
        return Endpoint.MEAN_WEIGHT + generation + endpoint;
    }

    /** Gives each service's generation: first of them all, and then of those on each line of standard input. */
    void play(Consumer<Map<Integer, Integer>> publish) throws IOException {
        int[] generations = new int[services];
        publish.accept(
                IntStream.range(0, services).boxed().collect(Collectors.toMap(service -> service, service -> 0)));
        System.out.println(READY);
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = lines.readLine()) != null; ) {
            publish.accept(Splitter.on(' ')
                    .splitToStream(line)
                    .map(Integer::valueOf)
                    .collect(Collectors.toMap(service -> service, service -> ++generations[service])));
        }
    }
}
