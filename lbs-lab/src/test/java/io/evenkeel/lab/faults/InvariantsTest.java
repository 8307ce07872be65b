package io.evenkeel.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.lab.faults.Invariants.Verdict;
import io.evenkeel.lab.faults.Ledger.Page;
import io.evenkeel.lab.faults.Roamer.Sighting;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The product gives the judges nothing to find, so here they are shown what they must. */
class InvariantsTest {
    private static final String OWNER = new GroupView(List.of(new GroupMember("a", ""), new GroupMember("b", "")))
            .ownerOf("cart")
            .orElseThrow()
            .name();
    private static final String HEIR = OWNER.equals("a") ? "b" : "a";
    private static final Map<String, Long> BOTH = Map.of(OWNER + "~1", 1L, HEIR + "~1", 2L);
    private static final Map<String, Long> HEIR_ALONE = Map.of(HEIR + "~1", 2L);

    @Test
    void anOwnersLastWriteAndItsHeirsFirstAreBothInOrder() {
        assertThat(Invariants.oneWriter(List.of(
                        page(BOTH),
                        page(BOTH),
                        page(HEIR_ALONE),
                        page(HEIR_ALONE, OWNER + "~1"),
                        page(HEIR_ALONE, HEIR + "~1"))))
                .isEqualTo(new Verdict(2, List.of()));
    }

    @Test
    void anOwnerThatWakesAfterItsLeaseAndWritesIsCaught() {
        assertThat(violations(page(BOTH), page(HEIR_ALONE), page(HEIR_ALONE), page(HEIR_ALONE, OWNER + "~1")))
                .singleElement()
                .asString()
                .endsWith("after its registration had ended");
    }

    @Test
    void aWorkerThatGoesOnWritingAfterTheOwnerHasJoinedIsCaught() {
        assertThat(violations(page(HEIR_ALONE), page(HEIR_ALONE), page(BOTH, HEIR + "~1")))
                .singleElement()
                .asString()
                .endsWith(OWNER + "~1 owned the service");
    }

    @Test
    void aProcessThatWasDisplacedByItsNamesakeIsCaught() {
        Map<String, Long> twins = Map.of("a~1", 1L, "a~2", 2L);

        assertThat(violations(page(twins), page(twins), page(twins, "a~2"), page(twins, "a~1")))
                .singleElement()
                .asString()
                .endsWith("a~2 owned the service");
    }

    @Test
    void aWriteWithoutAFenceIsCaught() {
        assertThat(violations(page(BOTH), page(BOTH), page(BOTH, "")))
                .singleElement()
                .asString()
                .endsWith("was not fenced");
    }

    @Test
    void aClientMaySkipTablesAndBeSentOneAgain() {
        assertThat(sent(1, 3, 3, 1_000)).isEqualTo(new Verdict(3, List.of()));
    }

    @Test
    void anOlderTableIsCaught() {
        assertThat(sent(1, 3, 2).violations()).singleElement().asString().endsWith("revision 2, and the client had 3");
    }

    @Test
    void aTableThatTheLedgerMissedIsNotTakenForALaterOneWithItsWeights() {
        List<Write> writes =
                List.of(new Write("cart", 2, "a~1", Map.of("x", 2)), new Write("cart", 3, "a~1", Map.of("x", 1)));
        List<Sighting> sightings =
                List.of(new Sighting("cart", "a", 1, Map.of("x", 1)), new Sighting("cart", "a", 2, Map.of("x", 2)));

        assertThat(Invariants.neverBackOrEmpty(writes, sightings, 1)).isEqualTo(new Verdict(1, List.of()));
    }

    @Test
    void anEmptyTableIsCaught() {
        assertThat(Invariants.neverBackOrEmpty(List.of(), List.of(new Sighting("cart", "a", 3, Map.of())), 1)
                        .violations())
                .hasSize(1);
    }

    @Test
    void levelWeightsOrALiftedDrainInAPinnedServiceAreCaught() {
        Map<String, Integer> pinned = Map.of("x", 99, "y", 1);
        List<Write> writes = List.of(
                new Write("cart", 1, "a~1", Map.of("x", 99, "y", 1, "z", 0)),
                new Write("cart", 2, "a~1", Map.of("x", 50, "y", 50, "z", 0)));
        List<Sighting> sightings = List.of(
                new Sighting("cart", "a", 3, pinned), new Sighting("cart", "a", 3, Map.of("x", 99, "y", 1, "z", 5)));

        assertThat(Invariants.asConfigured(Set.of("cart"), pinned, writes, sightings)
                        .violations())
                .hasSize(2);
    }

    private static Page page(Map<String, Long> registrations, String... writers) {
        return new Page(
                Stream.of(writers)
                        .map(writer -> new Write("cart", 10, writer, Map.of()))
                        .toList(),
                registrations);
    }

    private static List<String> violations(Page... pages) {
        return Invariants.oneWriter(List.of(pages)).violations();
    }

    /** Revisions 1 to 3 were stored, each with its number for a weight. */
    private static Verdict sent(Integer... weights) {
        return Invariants.neverBackOrEmpty(
                Stream.of(1, 2, 3)
                        .map(n -> new Write("cart", n, "a~1", Map.of("x", n)))
                        .toList(),
                Stream.of(weights)
                        .map(n -> new Sighting("cart", "a", 3, Map.of("x", n)))
                        .toList(),
                1);
    }
}
