package io.evenkeel.core.shards;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableSet;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;

/** By worker, the shards that its clients ask for. Stored as one name a line, such as {@code checkout~shard=3}. */
public final class RequestedShards implements Codec<Set<Selector>> {
    /** Outlasts a reconnection, a restart or a deploy, so that none of them changes a pool. */
    static final Duration RETENTION = Duration.ofMinutes(10);

    static final int MAX_PER_SERVICE = 5_000;
    static final int MAX_PER_WORKER = 50_000;

    private RequestedShards() {}

    public static Folder<Set<Selector>> in(RoutingDb db) {
        return db.folder("shards", new RequestedShards());
    }

    /** The same for every order in which a client may give the labels. */
    static String name(Selector shard) {
        return shard.labels().entrySet().stream()
                .map(label -> "~" + label.getKey() + "=" + label.getValue())
                .sorted()
                .collect(Collectors.joining("", shard.service(), ""));
    }

    @Override
    public int format() {
        return 1;
    }

    /** A shard is recorded only if an endpoint has its labels, and those hold no line break. */
    @Override
    public byte[] encode(Set<Selector> shards) {
        return shards.stream()
                .map(RequestedShards::name)
                .sorted()
                .collect(Collectors.joining("\n"))
                .getBytes(UTF_8);
    }

    @Override
    public Set<Selector> decode(int format, byte[] bytes) {
        // Shards' hashes lie close together, and would take the JDK's immutable set quadratic time.
        return new String(bytes, UTF_8)
                .lines()
                .map(name ->
                        Selector.parse(name).orElseThrow(() -> new IllegalArgumentException("a line names no shard")))
                .collect(ImmutableSet.toImmutableSet());
    }
}
