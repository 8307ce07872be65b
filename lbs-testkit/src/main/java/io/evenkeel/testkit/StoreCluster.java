package io.evenkeel.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Real etcd or ZooKeeper servers, numbered from 0, in a temporary folder. The factories return once they serve. Where
 * neither the server nor Docker is installed, they skip the test, or fail it under {@code CI=true}.
 */
public final class StoreCluster implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final Duration POLL = Duration.ofMillis(100);

    private final Product product;
    private final Path folder;
    private final List<MemberSlot> slots = new ArrayList<>();
    private final Map<Integer, Running> running = new ConcurrentHashMap<>();
    private final Set<Integer> paused = ConcurrentHashMap.newKeySet();

    public static StoreCluster etcd(int members, String... flags) {
        return new StoreCluster(new Etcd(Optional.empty(), Optional.empty(), List.of(flags)), members);
    }

    /** The same, of the newest release. */
    public static StoreCluster latestEtcd(int members, String... flags) {
        return new StoreCluster(new Etcd(Optional.of(Etcd.latest()), Optional.empty(), List.of(flags)), members);
    }

    /** One etcd that speaks only TLS, and demands a client certificate. */
    public static StoreCluster etcd(Certificates tls, String... flags) {
        return new StoreCluster(new Etcd(Optional.empty(), Optional.of(tls), List.of(flags)), 1);
    }

    /** The settings are lines of {@code zoo.cfg}. */
    public static StoreCluster zookeeper(int members, String... settings) {
        return new StoreCluster(new ZooKeeper(Optional.empty(), List.of(settings)), members);
    }

    /** One ZooKeeper whose address speaks only TLS, and demands a client certificate. */
    public static StoreCluster zookeeper(Certificates tls, String... settings) {
        return new StoreCluster(new ZooKeeper(Optional.of(tls), List.of(settings)), 1);
    }

    private StoreCluster(Product product, int members) {
        this.product = product;
        try {
            folder = Files.createTempDirectory("evenkeel-" + product.scheme());
            for (int id = 1; id <= members; id++) {
                slots.add(new MemberSlot(id, Files.createDirectory(folder.resolve("member-" + id))));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        all().forEach(this::start);
        awaitServing();
    }

    public int size() {
        return slots.size();
    }

    /** The value for {@code --store}. A test that shares the cluster appends a prefix of its own. */
    public String address() {
        return address(all().map(this::port).toArray());
    }

    /** The same, through other ports: those of {@linkplain Relay relays}, or of only some members. */
    public String address(int... ports) {
        return IntStream.of(ports)
                .mapToObj(port -> "127.0.0.1:" + port)
                .collect(Collectors.joining(",", product.scheme() + "://", ""));
    }

    public int port(int member) {
        return slots.get(member).client();
    }

    /** Where a ZooKeeper with TLS also listens in clear. */
    public int clearPort(int member) {
        return slots.get(member).status();
    }

    public Path data(int member) {
        return slots.get(member).data();
    }

    /** Starts a member that was killed, on its old data and ports. Does not wait for it. */
    public void start(int member) {
        running.computeIfAbsent(member, same -> {
            try {
                return product.start(slots.get(member), slots);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** Starts one more etcd member, which {@code announce} must add to the cluster by its peer URL. Does not wait for it. */
    public int join(Consumer<String> announce) throws IOException {
        Etcd etcd = (Etcd) product;
        MemberSlot slot =
                new MemberSlot(slots.size() + 1, Files.createDirectory(folder.resolve("member-" + (slots.size() + 1))));
        announce.accept(Etcd.peers(slot));
        slots.add(slot);
        Etcd joining = new Etcd(etcd.program(), etcd.tls(), List.of("--initial-cluster-state=existing"));
        running.put(slots.size() - 1, joining.start(slot, slots));
        return slots.size() - 1;
    }

    public void kill(int member) {
        paused.remove(member);
        Optional.ofNullable(running.remove(member)).ifPresent(Running::kill);
    }

    /** Freezes a member, as SIGSTOP does. Its connections stay open. */
    public void pause(int member) {
        if (paused.add(member)) {
            Optional.ofNullable(running.get(member)).ifPresent(server -> server.signal("STOP"));
        }
    }

    public void resume(int member) {
        if (paused.remove(member)) {
            Optional.ofNullable(running.get(member)).ifPresent(server -> server.signal("CONT"));
        }
    }

    /** Replaces the cluster with an empty one at the same address. */
    public void wipe() {
        all().forEach(this::kill);
        slots.forEach(slot -> delete(slot.data()));
        all().forEach(this::start);
        awaitServing();
    }

    /** The member that leads, once there is one. */
    public int leader() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            for (int member : awake().toArray()) {
                if (product.leads(slots.get(member))) {
                    return member;
                }
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        throw new AssertionError("no member leads");
    }

    /** Waits until every member that is neither killed nor paused serves clients. */
    public void awaitServing() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        running.forEach((member, server) -> {
            MemberSlot slot = slots.get(member);
            while (!paused.contains(member) && !product.serves(slot)) {
                if (!server.isAlive() || System.nanoTime() - deadline > 0) {
                    throw new AssertionError(product.scheme() + " member " + member + " does not serve:\n" + log(slot));
                }
                LockSupport.parkNanos(POLL.toNanos());
            }
        });
    }

    @Override
    public synchronized void close() {
        all().forEach(this::kill);
        delete(folder);
    }

    private IntStream all() {
        return IntStream.range(0, slots.size());
    }

    private IntStream awake() {
        return all().filter(member -> running.containsKey(member) && !paused.contains(member));
    }

    private static String log(MemberSlot slot) {
        try {
            String log = Files.readString(slot.log());
            return log.substring(Math.max(0, log.length() - 4_000));
        } catch (IOException e) {
            return "(no log)";
        }
    }

    private static void delete(Path folder) {
        if (Files.exists(folder)) {
            try (Stream<Path> paths = Files.walk(folder)) {
                paths.sorted(Comparator.reverseOrder())
                        .forEach(path -> path.toFile().delete());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
