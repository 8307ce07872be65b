package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.OwnerNotes;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.Condition;
import io.evenkeel.testkit.Records;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A new owner, which has yet to probe anything, finds an endpoint out of rotation. */
class InheritedHealthTest extends WorkerFixture {
    private static final ServiceConfig CHECKED =
            Records.with(LISTED, "healthCheck", Optional.of(HealthCheckSettings.DEFAULTS));

    /** An earlier release keeps the endpoint out, and drops the note. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itStaysOutUntilTheCheckIsTakenAway(boolean noted) {
        store(noted);
        Worker worker = informed(file(CHECKED));
        endpoints.list(ONE, TWO);
        pass(Duration.ofSeconds(10));

        soon().until(() -> table().notes().unhealthy().equals(Set.of(ONE)));
        assertThat(weights()).containsExactly(0, 10_000);
        assertThat(meters.counter("evenkeel.table.writes", "outcome", "written").count())
                .isLessThanOrEqualTo(noted ? 0 : 1);

        worker.onConfig(file(LISTED));
        soon().until(() -> published().get(0).state() == Endpoint.State.WARMING);
    }

    @Test
    void itReturnsIfTheCheckWasTakenAwayWhileNobodyWasTheOwner() {
        store(true);
        informed(file(LISTED));

        soon().until(() -> publishedWeight() > 0);
    }

    @Test
    void itStaysOutWhileTheRoutingDbLacksTheFile() {
        store(true);
        informed(NO_FILES);
        pass(Duration.ofSeconds(10));
        pass(Duration.ofSeconds(10));

        assertThat(weights()).containsExactly(0, 10_000);
    }

    private void store(boolean noted) {
        Endpoint out = new Endpoint(ONE, "", "", Map.of(), 0, Endpoint.State.DRAINING, Map.of(), 0);
        Endpoint in = Records.with(Endpoint.active(TWO, 10_000), "proposals", Map.of("pid", 10_000));
        RoutingTable table = new RoutingTable("cart", LISTED.clients(), List.of(out, in));
        OwnerNotes notes = new OwnerNotes(true, "file", false, Map.of(), noted ? Set.of(ONE) : Set.of(), "");
        stored.put("cart", Records.with(table, "notes", notes), Condition.NONE);
    }
}
