package io.evenkeel.core.shards;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Contents;
import io.evenkeel.db.Folder;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Workers on a real store. The test moves their clock, and stands in for their watches. */
class ShardsTest {
    private static final Duration NEARLY_RETENTION =
            RequestedShards.RETENTION.minus(ShardRecorder.PERIOD.multipliedBy(5));
    private static final Map<String, Set<Map<String, String>>> CART_3 = Map.of("cart", Set.of(Map.of("shard", "3")));

    private final List<Worker> running = new ArrayList<>();
    private RoutingDb db;
    private Folder<Set<Selector>> folder;
    private String identity = "first";
    private long now;

    @BeforeEach
    void open(@TempDir Path data) throws Exception {
        db = RoutingDb.embedded(EmbeddedZooKeeper.start(data), new SimpleMeterRegistry());
        folder = RequestedShards.in(db);
    }

    @AfterEach
    void close() {
        db.close();
    }

    @Test
    void everyWorkerLearnsWhatTheClientsOfAnyAskFor() {
        Worker a = new Worker("a", "cart~shard=3", "pay~tier=hot~url=a=b");
        Worker b = new Worker("b", "cart~shard=4", "pay~url=a=b~tier=hot");
        Worker idle = new Worker("idle");

        pass(ShardRecorder.PERIOD);

        assertThat(List.of(a.latest(), b.latest(), idle.latest()))
                .containsOnly(Map.of(
                        "cart", Set.of(Map.of("shard", "3"), Map.of("shard", "4")),
                        "pay", Set.of(Map.of("tier", "hot", "url", "a=b"))));
        assertThat(folder.names()).containsExactly("a", "b");
    }

    @Test
    void nothingIsWrittenWhileClientsComeAndGo() {
        Worker a = new Worker("a", "cart~shard=3");
        pass(ShardRecorder.PERIOD);
        long written = revision("a");

        for (int visit = 0; visit < 3; visit++) {
            a.ask();
            pass(NEARLY_RETENTION);
            a.ask("cart~shard=3");
            pass(RequestedShards.RETENTION);
        }

        assertThat(revision("a")).isEqualTo(written);
    }

    @Test
    void aShardThatNobodyAsksForIsForgottenInTheEnd() {
        Worker a = new Worker("a", "cart~shard=3", "cart~shard=4");
        pass(ShardRecorder.PERIOD);

        a.ask("cart~shard=3");
        pass(RequestedShards.RETENTION);
        assertThat(a.latest()).isEqualTo(CART_3);

        a.ask();
        pass(RequestedShards.RETENTION);
        assertThat(a.latest()).isEmpty();
        assertThat(folder.names()).isEmpty();
    }

    @Test
    void aSuccessorKeepsItsPredecessorsShardsWhileTheirClientsComeBack() {
        Worker old = new Worker("a", "cart~shard=3");
        pass(ShardRecorder.PERIOD);
        old.displaced = true;
        old.ask("cart~shard=9");

        Worker successor = new Worker("a");
        pass(ShardRecorder.PERIOD);
        pass(NEARLY_RETENTION);
        assertThat(successor.told).containsOnly(CART_3);

        pass(Duration.ofMinutes(1));
        assertThat(successor.latest()).isEmpty();
    }

    @Test
    void theShardsOfAWorkerThatIsGoneOutlastItButNotForEver() {
        Worker gone = new Worker("gone", "cart~shard=3");
        Worker other = new Worker("other");
        new Worker("third");
        pass(ShardRecorder.PERIOD);

        running.remove(gone);
        pass(ShardRecorder.PERIOD);
        pass(NEARLY_RETENTION);
        assertThat(other.latest()).isEqualTo(CART_3);

        pass(Duration.ofMinutes(1));
        assertThat(other.latest()).isEmpty();
        assertThat(folder.names()).isEmpty();
    }

    @Test
    void aWipedStoreIsRefilledAndNoPoolChangesMeanwhile() {
        Worker a = new Worker("a", "cart~shard=3");
        pass(ShardRecorder.PERIOD);
        a.told.clear();

        folder.delete("a", Condition.NONE);
        identity = "second";
        pass(ShardRecorder.PERIOD);
        assertThat(folder.names()).containsExactly("a");
        assertThat(a.told).containsOnly(CART_3);

        a.ask();
        pass(RequestedShards.RETENTION);
        assertThat(a.latest()).isEmpty();
    }

    @Test
    void aDamagedValueIsWrittenAgainAndOneOfALaterReleaseIsLeftAlone() {
        db.folder("shards", new Scribbles(1)).put("a", "cart~", Condition.NONE);
        db.folder("shards", new Scribbles(1)).put("idle", "cart~", Condition.NONE);
        db.folder("shards", new Scribbles(2)).put("b", "cart~", Condition.NONE);
        Worker a = new Worker("a", "cart~shard=3");
        new Worker("idle");
        new Worker("b", "cart~shard=4");

        pass(ShardRecorder.PERIOD);

        assertThat(a.latest()).isEqualTo(CART_3);
        assertThat(folder.list().unreadable()).containsOnlyKeys("b");
    }

    @Test
    void pastItsLimitsAWorkerKeepsTheShardsThatItHasAndCountsTheRest() {
        Worker a = new Worker("a", "cart~shard=first");
        pass(ShardRecorder.PERIOD);

        a.asked.addAll(many("cart", 0, RequestedShards.MAX_PER_SERVICE + 9));
        pass(ShardRecorder.PERIOD);
        assertThat(a.latest().get("cart"))
                .hasSize(RequestedShards.MAX_PER_SERVICE)
                .contains(Map.of("shard", "first"));
        assertThat(a.overLimit("worker")).isEqualTo(10);

        IntStream.range(0, RequestedShards.MAX_PER_WORKER / 1_000)
                .forEach(i -> a.asked.addAll(many("s" + i, 0, 1_000)));
        pass(ShardRecorder.PERIOD);
        assertThat(folder.get("a").orElseThrow().value()).hasSize(RequestedShards.MAX_PER_WORKER);
        assertThat(a.overLimit("worker")).isEqualTo(10 + RequestedShards.MAX_PER_SERVICE);
    }

    @Test
    void pastTheLimitOfAServiceEveryOwnerChoosesTheSameShards() {
        Worker a = new Worker("a");
        Worker b = new Worker("b");
        a.asked.addAll(many("cart", 0, RequestedShards.MAX_PER_SERVICE));
        b.asked.addAll(many("cart", 7, RequestedShards.MAX_PER_SERVICE));

        pass(ShardRecorder.PERIOD);

        assertThat(a.latest().get("cart")).hasSize(RequestedShards.MAX_PER_SERVICE);
        assertThat(a.latest()).isEqualTo(b.latest());
        assertThat(a.overLimit("datacenter")).isEqualTo(7);
    }

    /** Each worker runs once, at the end of that time. */
    private void pass(Duration time) {
        now += time.toNanos();
        GroupView roster = new GroupView(
                running.stream().map(worker -> worker.self).distinct().toList());
        for (Worker worker : running) {
            worker.recorder.onOwnership(
                    Optional.of(new Ownership(worker.self, roster, null)).filter(any -> !worker.displaced));
            worker.watch();
        }
        for (Worker worker : running) {
            worker.recorder.run();
            worker.index.expire();
        }
        running.forEach(Worker::watch);
    }

    private long revision(String worker) {
        return folder.get(worker).orElseThrow().revision();
    }

    private static List<Selector> many(String service, int from, int count) {
        return IntStream.range(from, from + count)
                .mapToObj(i -> new Selector(service, Map.of("shard", Integer.toString(i))))
                .toList();
    }

    private final class Worker {
        final MeterRegistry meters = new SimpleMeterRegistry();
        final Set<Selector> asked = new HashSet<>();
        final List<Map<String, Set<Map<String, String>>>> told = new ArrayList<>();
        final ShardRecorder recorder = new ShardRecorder(folder, () -> asked, () -> now, meters);
        final ShardIndex index = new ShardIndex(told::add, () -> now, meters);
        final GroupMember self;
        boolean displaced;
        private Set<String> seen = Set.of();

        Worker(String name, String... shards) {
            self = new GroupMember(name, "");
            ask(shards);
            running.add(this);
        }

        void ask(String... shards) {
            asked.clear();
            asked.addAll(Stream.of(shards)
                    .map(name -> Selector.parse(name).orElseThrow())
                    .collect(Collectors.toSet()));
        }

        Map<String, Set<Map<String, String>>> latest() {
            return told.get(told.size() - 1);
        }

        double overLimit(String scope) {
            return meters.get("evenkeel.shards.over.limit")
                    .tag("scope", scope)
                    .gauge()
                    .value();
        }

        void watch() {
            Contents<Set<Selector>> all = folder.list();
            Set<String> present =
                    Sets.union(all.values().keySet(), all.unreadable().keySet());
            var changes = new Changes<>(identity, 0, all.values(), Sets.difference(seen, present), all.unreadable());
            seen = present;
            recorder.onChanges(changes);
            index.onChanges(changes);
        }
    }

    private record Scribbles(int format) implements Codec<String> {
        @Override
        public byte[] encode(String text) {
            return text.getBytes(UTF_8);
        }

        @Override
        public String decode(int format, byte[] bytes) {
            return new String(bytes, UTF_8);
        }
    }
}
