package io.evenkeel.control.affinity;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.hash.KeyTable;
import io.evenkeel.api.hash.XxHash64;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.strategy.Strategies;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** A model of mixed machines behind hashing clients, with a real balancer. Keys are as popular as Zipf's law has it. */
final class KeyedFleet {
    static final int ROUNDS_PER_MINUTE = 12;

    private static final String SERVICE = "cache";
    private static final int KEYS = 100_000;
    private static final double ZIPF = 0.8;
    private static final Duration INTERVAL = ServiceConfig.DEFAULT_INTERVAL;
    private static final double[] SPEEDS = {0.7, 1, 1.4};

    static final class Server {
        final Address address;
        final double speed;
        Map<String, String> labels = Map.of();

        /** What a request costs it, over what it would when warm and well. */
        double cost = 1;

        double failureRate;
        double requests;
        double load;

        Server(Address address, double speed) {
            this.address = address;
            this.speed = speed;
        }
    }

    final List<Server> servers = new ArrayList<>();
    final Set<Address> suspects = new HashSet<>();
    Balancer balancer;
    RoutingTable table;

    /** The fleet's mean load, and the requests a second that bring a machine of speed 1 to all of its capacity. */
    double demand = 0.6;

    double capacity = 1000;
    boolean countsRequests = true;

    /** The part of all requests that one more key has. */
    double hotKey;

    /** The sum of the fractions of the keys that have moved. */
    double moved;

    private final ServiceConfig config;
    private final Random random;
    private final long[] hashes;
    private final double[] popularity;
    private final MovedKeys movedKeys = new MovedKeys("here");
    private final int network;
    private int addresses;
    private long now;
    private List<Endpoint> rows = List.of();
    private double[] shares;
    private int hotRow;

    KeyedFleet(long seed, int size) {
        this(seed, size, config(AffinitySettings.Hash.MAGLEV));
    }

    KeyedFleet(long seed, int size, ServiceConfig config) {
        this.config = config;
        random = new Random(seed);
        network = random.nextInt(250);
        hashes = IntStream.range(0, KEYS)
                .mapToLong(key -> XxHash64.of(seed + "/" + key))
                .toArray();
        double sum = IntStream.rangeClosed(1, KEYS)
                .mapToDouble(rank -> Math.pow(rank, -ZIPF))
                .sum();
        popularity = IntStream.rangeClosed(1, KEYS)
                .mapToDouble(rank -> Math.pow(rank, -ZIPF) / sum)
                .toArray();
        IntStream.range(0, size).forEach(i -> add(SPEEDS[i % SPEEDS.length]));
        balancer = new Balancer(config, Strategies.builtIn(), null, now);
    }

    static ServiceConfig config(AffinitySettings.Hash hash) {
        ServiceConfig defaults = ServiceConfig.defaults(SERVICE);
        return defaults.withClients(defaults.clients()
                .withAffinity(
                        Optional.of(new AffinitySettings(AffinitySettings.KeySource.HEADER, "x-key", hash, false))));
    }

    Server add(double speed) {
        Server server = new Server(
                Address.parse("10." + network + "." + addresses / 250 + "." + (addresses++ % 250 + 1) + ":80"), speed);
        servers.add(server);
        return server;
    }

    void remove(Server server) {
        servers.remove(server);
        balancer.drain(Set.of(server.address));
        publish();
    }

    /** Another worker carries on from the table. */
    void changeOwner() {
        balancer = new Balancer(config, Strategies.builtIn(), table, now);
    }

    /** Returns each round's max/avg. */
    double[] play(int rounds) {
        return IntStream.range(0, rounds).mapToDouble(round -> round()).toArray();
    }

    /** Returns the fraction of the keys that moved in each. */
    double[] movesByMinute(int minutes) {
        return IntStream.range(0, minutes)
                .mapToDouble(minute -> {
                    double before = moved;
                    play(ROUNDS_PER_MINUTE);
                    return moved - before;
                })
                .toArray();
    }

    /** Over an equal share. */
    double weight(Server server) {
        return table.endpoints().stream()
                        .filter(row -> row.address().equals(server.address))
                        .mapToDouble(Endpoint::weight)
                        .sum()
                / Endpoint.MEAN_WEIGHT;
    }

    double meanLoad() {
        return servers.stream().mapToDouble(server -> server.load).average().orElseThrow();
    }

    Server withHotKey() {
        return servers.stream()
                .filter(server -> server.address.equals(rows.get(hotRow).address()))
                .findAny()
                .orElseThrow();
    }

    boolean spills() {
        return table.clients().affinity().orElseThrow().spilling();
    }

    private double round() {
        now += INTERVAL.toNanos();
        double[] traffic = traffic();
        double total = demand
                * capacity
                * servers.stream().mapToDouble(server -> server.speed).sum();
        for (Server server : servers) {
            int row = rows.stream().map(Endpoint::address).toList().indexOf(server.address);
            server.requests = table == null ? total / servers.size() : row < 0 ? 0 : total * traffic[row];
            server.load = 0.02 + server.requests * server.cost / server.speed / capacity;
            double luck = Math.sqrt(server.requests / INTERVAL.toSeconds()) * random.nextGaussian();
            double rps = Math.max(0, server.requests + luck);
            double cpu = Math.min(
                    1, (0.02 + rps * server.cost / server.speed / capacity) * (1 + 0.02 * random.nextGaussian()));
            Load load = countsRequests
                    ? Load.of(figure -> switch (figure) {
                        case CPU -> cpu;
                        case RPS -> rps;
                        case EPS -> rps * server.failureRate;
                        default -> Double.NaN;
                    })
                    : new Load(cpu, null, null, null, null, null);
            balancer.report(new Report(SERVICE, server.address, "", "", "", server.labels, load, false, null), now);
        }
        publish();
        suspects.addAll(balancer.summary(now).suspects().keySet());
        return servers.stream().mapToDouble(server -> server.load).max().orElseThrow() / meanLoad();
    }

    private void publish() {
        RoutingTable next = balancer.round(now).table();
        moved += table == null ? 0 : movedKeys.between(table, next);
        table = next;
        List<Endpoint> serving =
                table.endpoints().stream().filter(row -> row.weight() > 0).toList();
        if (!serving.stream()
                .map(Endpoint::weight)
                .toList()
                .equals(rows.stream().map(Endpoint::weight).toList())) {
            KeyTable keys = KeyTable.of(
                    table.clients().affinity().orElseThrow().hash(),
                    serving.stream().map(Endpoint::address).toList(),
                    serving.stream().mapToInt(Endpoint::weight).toArray());
            shares = new double[serving.size()];
            for (int key = 0; key < KEYS; key++) {
                shares[keys.indexOf(hashes[key])] += popularity[key];
            }
            hotRow = keys.indexOf(XxHash64.of("hot"));
        }
        rows = serving;
    }

    /** By row. While clients spill, what passes an endpoint's bound goes on to the next that has room. */
    private double[] traffic() {
        if (table == null) {
            return new double[0];
        }
        double[] traffic =
                Arrays.stream(shares).map(share -> share * (1 - hotKey)).toArray();
        double total = rows.stream().mapToInt(Endpoint::weight).sum();
        double left = hotKey;
        for (int step = 0; left > 0; step++) {
            int row = (hotRow + step) % traffic.length;
            double room = spills()
                    ? AffinitySettings.HOT_KEY_BOUND / 100.0 * rows.get(row).weight() / total - traffic[row]
                    : left;
            double taken = Math.max(0, Math.min(left, room));
            traffic[row] += taken;
            left -= taken;
        }
        return traffic;
    }
}
