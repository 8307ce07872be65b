package io.evenkeel.proxy;

import static io.evenkeel.proxy.Rig.report;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.proxy.Rig.FakeLink;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyTest {
    private final Rig rig = new Rig(Proxy.MAX_WAITING);

    @Test
    void eachWorkerGetsItsOwnServicesInOneBatchOverOneLink() {
        rig.workers("a", "b", "c");
        for (int round = 0; round < 3; round++) {
            rig.accept(
                    IntStream.range(0, 60).mapToObj(i -> report("s" + i, 0, 0)).toArray(Report[]::new));
            rig.links.forEach(FakeLink::answer);
        }

        assertThat(rig.links).hasSize(3);
        assertThat(rig.delivered).hasSize(180);
    }

    @Test
    void behindASlowWorkerOnlyTheNewestReportOfEachEndpointWaits() {
        rig.workers("a");
        for (int sequence = 0; sequence < 100; sequence++) {
            rig.accept(report("cart", 0, sequence), report("cart", 1, sequence));
        }
        assertThat(rig.waiting()).isEqualTo(4);
        rig.settle();

        assertThat(rig.delivered)
                .containsExactly(
                        report("cart", 0, 0), report("cart", 1, 0), report("cart", 0, 99), report("cart", 1, 99));
        assertThat(rig.dropped("replaced")).isEqualTo(196);
    }

    @Test
    void aFewSingleReportsGoAtOnceAndASteadyStreamOfThemIsGathered() {
        rig.workers("a");
        for (int endpoint = 0; endpoint < 2 * Proxy.BURST; endpoint++) {
            rig.accept(report("cart", endpoint, 0));
            link("a").answer();
        }
        assertThat(rig.delivered).hasSize(Proxy.BURST + 1);

        rig.pass(Proxy.PACE);

        assertThat(link("a").batch).hasSize(Proxy.BURST - 1);
    }

    @Test
    void aStuckWorkerHoldsUpNoOther() {
        rig.workers("a", "b");
        for (int sequence = 0; sequence < 5; sequence++) {
            rig.accept(report(ownedBy("a"), 0, sequence), report(ownedBy("b"), 0, sequence));
            link("b").answer();
        }

        assertThat(rig.delivered).hasSize(5);
    }

    @Test
    void norDoesOneWhoseAddressCannotBeRead() {
        rig.owners = new GroupView(List.of(new GroupMember("a", ""), new GroupMember("b", "b:1")));
        rig.proxy.onWorkers(rig.owners);
        Report ofA = report(ownedBy("a"), 0, 0);
        Report ofB = report(ownedBy("b"), 0, 0);
        rig.accept(ofA, ofB);
        rig.settle();
        assertThat(rig.delivered).containsExactly(ofB);

        rig.workers("a", "b");
        rig.settle();
        assertThat(rig.delivered).containsExactly(ofB, ofA);
    }

    @Test
    void aFailedBatchIsSentAgainAfterAPauseWithoutOvertakingNewerReports() {
        rig.workers("a");
        rig.accept(report("cart", 0, 0), report("cart", 1, 0));
        rig.accept(report("cart", 0, 1));
        link("a").fail();
        rig.pass(Proxy.FAILURE_PAUSE.dividedBy(2));
        assertThat(link("a").batch).isEmpty();
        rig.pass(Proxy.FAILURE_PAUSE.dividedBy(2));

        assertThat(link("a").batch).containsExactlyInAnyOrder(report("cart", 0, 1), report("cart", 1, 0));
    }

    @Test
    void whatWaitedForAWorkerThatLeavesGoesToTheNewOwnerAtOnce() {
        rig.workers("a");
        rig.accept(report("cart", 0, 0));
        rig.accept(report("cart", 1, 0));
        rig.workers("b");

        assertThat(link("a").closed).isTrue();
        assertThat(link("b").batch).containsExactlyInAnyOrder(report("cart", 0, 0), report("cart", 1, 0));
    }

    @Test
    void aWorkerThatKnowsOfAChangeFirstHandsReportsBackUntilTheProxyKnowsToo() {
        rig.workers("a");
        rig.owners = Rig.roster("a", "b");
        rig.accept(report(ownedBy("a"), 0, 0), report(ownedBy("b"), 0, 0));
        rig.settle();
        assertThat(rig.delivered).containsExactly(report(ownedBy("a"), 0, 0));

        rig.workers("a", "b");
        rig.settle();
        assertThat(rig.delivered).containsExactly(report(ownedBy("a"), 0, 0), report(ownedBy("b"), 0, 0));
    }

    @Test
    void aWorkerThatOwnsNothingIsNotFloodedWithWhatItHandsBack() {
        rig.workers("a");
        rig.owners = GroupView.EMPTY;
        rig.accept(IntStream.range(0, Proxy.MAX_BATCH)
                .mapToObj(i -> report("cart", i, 0))
                .toArray(Report[]::new));
        link("a").answer();
        rig.pass(Proxy.FAILURE_PAUSE.dividedBy(2));
        assertThat(link("a").batch).isEmpty();
        rig.pass(Proxy.FAILURE_PAUSE.dividedBy(2));

        assertThat(link("a").batch).hasSize(Proxy.MAX_BATCH);
    }

    @Test
    void withNoWorkerReportsWaitForOneUnlessTheyGrowOld() {
        rig.accept(report("cart", 0, 0));
        rig.pass(Backlog.MAX_AGE);
        rig.accept(report("cart", 1, 0));
        rig.workers("a");
        rig.settle();

        assertThat(rig.delivered).containsExactly(report("cart", 1, 0));
        assertThat(rig.dropped("expired")).isEqualTo(1);
    }

    @Test
    void aFullProxyRefusesARequestWholeAndRecovers() {
        Rig small = new Rig(3);
        small.workers("a");
        small.accept(report("cart", 0, 0), report("cart", 1, 0));
        assertThatThrownBy(() -> small.accept(report("cart", 2, 0), report("cart", 3, 0)))
                .isInstanceOf(OverLimitException.class);
        small.settle();
        small.accept(report("cart", 2, 1), report("cart", 3, 1));
        small.settle();

        assertThat(small.delivered)
                .containsExactly(
                        report("cart", 0, 0), report("cart", 1, 0), report("cart", 2, 1), report("cart", 3, 1));
        assertThat(small.dropped("full")).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"no worker", "on its way", "returned"})
    void aFullProxyTakesWhatReplacesAHeldReport(String state) {
        Rig small = new Rig(2);
        if (!state.equals("no worker")) {
            small.workers("a");
        }
        small.accept(report("cart", 0, 0), report("cart", 1, 0));
        if (state.equals("returned")) {
            small.links.get(0).fail();
        }

        small.accept(report("cart", 0, 1), report("cart", 0, 2), report("cart", 1, 1));
        assertThatThrownBy(() -> small.accept(report("cart", 0, 3), report("cart", 2, 0)))
                .isInstanceOf(OverLimitException.class);

        small.workers("a");
        small.settle();
        assertThat(small.delivered).endsWith(report("cart", 0, 2), report("cart", 1, 1));
    }

    @Test
    void reportsThatHaveGrownOldTakeNoRoom() {
        Rig small = new Rig(1);
        small.accept(report("cart", 0, 0));
        small.pass(Backlog.MAX_AGE);

        small.accept(report("cart", 1, 0));

        assertThat(small.waiting()).isEqualTo(1);
        assertThat(small.dropped("expired")).isEqualTo(1);
    }

    @Test
    void aLargeRequestGoesInSeveralBatches() {
        rig.workers("a");
        rig.accept(IntStream.rangeClosed(0, Proxy.MAX_BATCH)
                .mapToObj(i -> report("cart", i, 0))
                .toArray(Report[]::new));
        assertThat(link("a").batch).hasSize(Proxy.MAX_BATCH);
        link("a").answer();
        assertThat(link("a").batch).hasSize(1);
    }

    @Property(seed = "1", tries = 300)
    void throughAnyFaultsEachEndpointsLastReportArrivesAndEveryOtherIsDeliveredOrCounted(
            @ForAll Random random, @ForAll boolean ownersChange) {
        Rig chaos = new Rig(Proxy.MAX_WAITING);
        Map<String, Report> last = new HashMap<>();
        int accepted = 0;
        chaos.workers("a", "b");
        for (int step = 0; step < 200; step++) {
            Optional<FakeLink> link = chaos.links.isEmpty()
                    ? Optional.empty()
                    : Optional.of(
                            chaos.links.get(chaos.links.size() - 1 - random.nextInt(Math.min(3, chaos.links.size()))));
            switch (random.nextInt(ownersChange ? 0 : 2, 10)) {
                case 0 -> chaos.proxy.onWorkers(Rig.roster(someWorkers(random)));
                case 1 -> chaos.owners = Rig.roster(someWorkers(random));
                case 2 -> link.ifPresent(FakeLink::fail);
                case 3, 4 -> link.ifPresent(FakeLink::answer);
                // Too little in all for a report to grow old.
                case 5 -> chaos.pass(Duration.ofMillis(random.nextInt(120)));
                default -> {
                    Report report = report("s" + random.nextInt(4), random.nextInt(2), accepted++);
                    last.put(report.service() + report.address(), report);
                    chaos.accept(report);
                }
            }
            assertThat(chaos.delivered.size() + chaos.waiting() + chaos.dropped("replaced"))
                    .isEqualTo(accepted);
        }
        chaos.workers("a", "b");
        chaos.settle();

        assertThat(chaos.waiting()).isZero();
        assertThat(chaos.delivered).doesNotHaveDuplicates().containsAll(last.values());
        // A batch that comes back from a former owner can arrive after a newer one. Only a report's time settles that.
        if (!ownersChange) {
            Map<String, Report> standing = new HashMap<>();
            chaos.delivered.forEach(report -> standing.put(report.service() + report.address(), report));
            assertThat(standing).as("what the owners heard last").isEqualTo(last);
        }
    }

    private static String[] someWorkers(Random random) {
        return Stream.of("a", "b", "c").filter(name -> random.nextBoolean()).toArray(String[]::new);
    }

    private String ownedBy(String worker) {
        return IntStream.range(0, 100)
                .mapToObj(i -> "s" + i)
                .filter(service ->
                        rig.owners.ownerOf(service).orElseThrow().name().equals(worker))
                .findFirst()
                .orElseThrow();
    }

    private FakeLink link(String worker) {
        return rig.links.stream()
                .filter(link -> link.worker.name().equals(worker))
                .findFirst()
                .orElseThrow();
    }
}
