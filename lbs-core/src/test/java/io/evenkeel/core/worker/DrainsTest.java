package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Drains;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DrainsTest extends WorkerFixture {
    @Test
    void drainsThatAWipedStoreLostStayInForceAndAreWrittenBack() {
        Worker worker = publishing();
        worker.onDrains(new Changes<>("", 1, Map.of("cart", new Stored<>(Set.of(ONE), 1)), Set.of(), Map.of()));
        soon().until(() -> publishedWeight() == 0);

        worker.onDrains(new Changes<>("new", 0, Map.of(), Set.of("cart"), Map.of()));

        awaitStored(ONE);
        pass(Duration.ofSeconds(10));
        assertThat(weights()).containsExactly(0, 10_000);
        assertThat(meters.counter("evenkeel.drains.restored").count()).isEqualTo(1);
    }

    @Test
    void aWorkerThatDoesNotOwnTheServiceWritesThemBackIfNobodyElseDoes() {
        Worker bystander = worker();
        bystander.onDrains(new Changes<>("", 1, Map.of("cart", new Stored<>(Set.of(ONE), 1)), Set.of(), Map.of()));

        bystander.onDrains(new Changes<>("new", 0, Map.of(), Set.of("cart"), Map.of()));

        awaitStored(ONE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOwnerThatNeverReadTheDrainsTakesThemFromTheTable(boolean damaged) {
        Worker first = publishing();
        setDrains(first, ONE);
        soon().until(() -> publishedWeight() == 0);
        first.close();
        Worker next = worker();
        news(NO_FILES).stream().skip(1).forEach(item -> item.accept(next));
        if (damaged) {
            long revision = Drains.in(db).put("cart", Set.of(), Condition.NONE);
            var damage = UnreadableValueException.damaged(new StoreKey("drains", "cart"), revision, "wrong checksum");
            next.onDrains(new Changes<>("", revision, Map.of(), Set.of(), Map.of("cart", damage)));
        } else {
            Drains.in(db).delete("cart", Condition.NONE);
        }

        next.onOwnership(Optional.of(ownership));

        awaitStored(ONE);
        pass(Duration.ofSeconds(10));
        assertThat(weights()).containsExactly(0, 10_000);
    }

    @Test
    void aDrainOutlastsItsPodsBeingUnreadyAndEndsWhenAnotherTakesTheAddress() {
        Worker worker = withDrainedPod();
        endpoints.listener.listed(List.of(pod(TWO, "other")));
        soon().until(() -> published().size() == 1);
        endpoints.listener.listed(List.of(pod(ONE, "old"), pod(TWO, "other")));
        soon().until(() -> weights().equals(List.of(0, 10_000)));
        awaitStored(ONE);

        endpoints.listener.listed(List.of(pod(ONE, "new"), pod(TWO, "other")));

        awaitStored();
        worker.onDrains(storedDrains());
        soon().until(() -> publishedWeight() > 0);
    }

    @Test
    void theNextOwnerKnowsWhichPodWasDrained() {
        Worker first = withDrainedPod();
        endpoints.listener.listed(List.of(pod(TWO, "other")));
        soon().until(() -> published().size() == 1);
        first.close();
        Worker next = worker();
        news(file(LISTED)).stream().skip(1).forEach(item -> item.accept(next));
        next.onDrains(storedDrains());
        next.onOwnership(Optional.of(ownership));

        endpoints.listener.listed(List.of(pod(ONE, "new"), pod(TWO, "other")));

        awaitStored();
    }

    @Test
    void aDrainEndsWithTheDeletionOfItsOwnPodAndOfNoOther() {
        withDrainedPod();

        endpoints.listener.deleted(ONE, pod(ONE, "earlier").fingerprint());
        pass(Duration.ofSeconds(10));
        awaitStored(ONE);

        endpoints.listener.deleted(ONE, pod(ONE, "old").fingerprint());
        awaitStored();
    }

    private Worker withDrainedPod() {
        Worker worker = informed(file(LISTED));
        endpoints.listener.listed(List.of(pod(ONE, "old"), pod(TWO, "other")));
        soon().until(() -> published().size() == 2);
        setDrains(worker, ONE);
        soon().until(() -> publishedWeight() == 0);
        return worker;
    }

    private static DiscoveredEndpoint pod(Address address, String uid) {
        return new DiscoveredEndpoint(address, "web", "", Map.of(), 1, "node", uid);
    }

    private void setDrains(Worker worker, Address... addresses) {
        Drains.in(db).put("cart", Set.of(addresses), Condition.NONE);
        worker.onDrains(storedDrains());
    }

    private Changes<Set<Address>> storedDrains() {
        return new Changes<>("", db.revision(), Drains.in(db).list().values(), Set.of(), Map.of());
    }

    private void awaitStored(Address... addresses) {
        soon().untilAsserted(() ->
                assertThat(Drains.in(db).get("cart").map(Stored::value)).contains(Set.of(addresses)));
    }
}
