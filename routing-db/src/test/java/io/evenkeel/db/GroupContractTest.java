package io.evenkeel.db;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.db.store.StoreKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GroupContractTest extends OnEveryStore {
    @Test
    void aJoinFencesEveryoneUntilTheyHaveSeenIt() {
        Worker a = new Worker(db, "a");
        Ownership alone = a.among("a");
        assertThat(a.canWrite(alone)).isTrue();

        Ownership ofB = new Worker(anotherProcess(), "b").among("a", "b");

        assertThat(a.canWrite(alone)).isFalse();
        Ownership ofA = a.among("a", "b");
        assertThat(a.canWrite(ofA)).isTrue();
        assertThat(IntStream.range(0, 100).mapToObj(i -> "s" + i)).allMatch(key -> ofA.owns(key) != ofB.owns(key));
    }

    @Test
    void theStoreItselfChecksTheFence() {
        Worker a = new Worker(db, "a");
        Ownership alone = a.among("a");
        faults.beforeCommit = transaction -> new Worker(anotherProcess(), "b").among("a", "b");

        assertThat(a.canWrite(alone)).isFalse();
        assertThat(texts.names()).isEmpty();
    }

    @Test
    void aLeaverIsGoneWhenCloseReturnsAndFencesOnlyItself() {
        List<GroupView> groupViews = new CopyOnWriteArrayList<>();
        anotherProcess().group("workers").watch(groupViews::add);
        Worker a = new Worker(db, "a");
        Worker b = new Worker(anotherProcess(), "b");
        Ownership ofA = a.among("a", "b");
        Ownership ofB = b.among("a", "b");
        eventually().until(() -> groupViews.contains(ofA.groupView()));

        b.membership.close();

        assertThat(b.canWrite(ofB)).isFalse();
        assertThat(a.canWrite(ofA)).isTrue();
        assertThat(a.among("a").fence()).isEqualTo(ofA.fence());
        eventually()
                .until(() ->
                        groupViews.get(groupViews.size() - 1).members().equals(List.of(new GroupMember("a", "a:1"))));
    }

    @Test
    void aRevokedLeaseStopsTheWritesAndTheWorkerRegistersAgain() {
        Worker a = new Worker(db, "a");
        Ownership first = a.among("a");

        faults.lastLease.close();

        assertThat(a.canWrite(first)).isFalse();
        a.awaitWriting();
        assertThat(a.history).contains(Optional.empty());
        assertThat(rig.count("evenkeel.store.registrations.lost")).isEqualTo(1);
    }

    @Test
    void aKeepAliveThatStopsSilentlyIsFoundOut() {
        Worker a = new Worker(db, "a");
        Ownership first = a.among("a");

        faults.renewalsVanish = true;
        faults.lastLease.close();

        eventually().until(() -> a.ownership().filter(now -> !now.equals(first)).isPresent());
        assertThat(a.canWrite(first)).isFalse();
        a.awaitWriting();
    }

    @Test
    void aDeathIsSeenThroughAFeedThatHasFallenSilent() {
        Worker a = new Worker(db, "a");
        Worker b = new Worker(anotherProcess(), "b");
        a.among("a", "b");
        b.among("a", "b");
        faults.silenceFeeds();

        b.membership.close();

        assertThat(a.canWrite(a.among("a"))).isTrue();
    }

    @Test
    void ofTwoProcessesWithOneNameTheLaterServesAndTheEarlierStandsBy() {
        Worker earlier = new Worker(db, "a", "old:1");
        Ownership before = earlier.among("a");

        Worker later = new Worker(anotherProcess(), "a", "new:1");

        assertThat(later.among("a").groupView().members()).containsExactly(new GroupMember("a", "new:1"));
        assertThat(earlier.canWrite(before)).isFalse();
        eventually()
                .during(Duration.ofMillis(1_500))
                .until(() -> earlier.ownership().isEmpty());
        assertThat(later.history).hasSize(1);
        assertThat(rig.count("evenkeel.store.registrations.displaced")).isEqualTo(1);

        later.membership.close();
        assertThat(earlier.among("a").fence().registration())
                .isEqualTo(before.fence().registration());
        earlier.awaitWriting();
    }

    @Test
    void aMemberWhoseRecordCannotBeReadStillOwnsItsShare() {
        rig.own(store.register(new StoreKey("groups/workers", "b~1"), copyFromUtf8("from a later release")));

        assertThat(new Worker(db, "a").among("a", "b").groupView().members()).contains(new GroupMember("b", ""));
    }

    @Test
    void underChurnNoTwoOwnershipsThatAreValidTogetherShareAKey() {
        Random random = new Random(7);
        List<Worker> all = new ArrayList<>();
        List<Worker> live = new ArrayList<>();
        for (int step = 0; step < 10; step++) {
            if (live.size() > 2 && random.nextBoolean()) {
                live.remove(random.nextInt(live.size())).membership.close();
            } else {
                Worker joiner = new Worker(anotherProcess(), "w" + random.nextInt(4));
                joiner.awaitWriting();
                all.add(joiner);
                live.add(joiner);
            }
            // Any worker might have been paused under any ownership that it ever had, and wake now.
            Map<String, Worker> writers = new HashMap<>();
            for (Worker worker : all) {
                worker.history.stream()
                        .flatMap(Optional::stream)
                        .filter(worker::canWrite)
                        .forEach(ownership -> IntStream.range(0, 50)
                                .mapToObj(i -> "s" + i)
                                .filter(ownership::owns)
                                .forEach(key -> assertThat(writers.computeIfAbsent(key, same -> worker))
                                        .isSameAs(worker)));
            }
        }
    }
}
