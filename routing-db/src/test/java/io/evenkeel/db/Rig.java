package io.evenkeel.db;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.Random;
import org.awaitility.core.ConditionFactory;

/** Opens what a test needs, and closes it afterwards in reverse order. */
final class Rig implements AutoCloseable {
    static final Codec<String> TEXT = text(1);

    private final MeterRegistry metrics = new SimpleMeterRegistry();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    static Codec<String> text(int format) {
        return new Codec<>() {
            @Override
            public int format() {
                return format;
            }

            @Override
            public byte[] encode(String value) {
                return value.getBytes(UTF_8);
            }

            @Override
            public String decode(int format, byte[] bytes) {
                return new String(bytes, UTF_8);
            }
        };
    }

    /** Text that takes three chunks even when compressed. */
    static String noise(long seed) {
        byte[] bytes = new byte[Chunks.BYTES * 5 / 2];
        new Random(seed).nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    static ConditionFactory eventually() {
        return await().dontCatchUncaughtExceptions()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(90))
                .ignoreExceptionsInstanceOf(StoreUnavailableException.class);
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    /** A handle as one more process would have it. */
    RoutingDb db(FaultyStore store) {
        return own(new RoutingDb(store, "test", metrics, new Random(), Duration.ofMinutes(1)));
    }

    RoutingDb db(String address, StoreOptions options) {
        return own(RoutingDb.open(StoreAddress.parse("store", address), options, metrics));
    }

    RoutingDb db(String address) {
        return db(address, StoreOptions.DEFAULTS);
    }

    /** For doing to etcd what an operator would. */
    ManagedChannel channel(StoreCluster etcd) {
        ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1", etcd.port(0), InsecureChannelCredentials.create())
                .build();
        opened.push(channel::shutdownNow);
        return channel;
    }

    double count(String counter) {
        return metrics.find(counter).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }
}
