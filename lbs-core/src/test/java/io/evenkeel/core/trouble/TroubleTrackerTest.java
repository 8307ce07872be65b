package io.evenkeel.core.trouble;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.TroubleStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.helpers.NOPLogger;

class TroubleTrackerTest {
    private final AtomicLong now = new AtomicLong(1_000);
    private final List<Event> events = new ArrayList<>();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final TroubleTracker tracker = tracker();

    @Test
    void aTroubleKeepsItsStartWhileEndpointsSickenAndHeal() {
        tracker.update(failing("a"));
        now.set(2_000);
        tracker.update(failing("a", "b"));

        assertThat(meters.get("evenkeel.trouble")
                        .tags("kind", "endpoints_failing", "service", "cart")
                        .gauge()
                        .value())
                .isEqualTo(2);
        tracker.update(failing("b"));
        assertThat(tracker.standing()).extracting(TroubleStatus::getSince).containsExactly(1_000L);
        tracker.update(List.of());

        assertThat(events)
                .extracting(Event::getText)
                .containsExactly(
                        "Some fail.\na: errors",
                        "Now among endpoints failing: b: errors.",
                        "No longer among endpoints failing: a.",
                        "Ended: endpoints failing (b).");
        assertThat(meters.getMeters()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNewOwnerKeepsTheStartOfWhatItFindsAgain(boolean readsTheLogFirst) {
        tracker.update(failing("a"));
        List<Event> stored = List.copyOf(events);
        now.set(50_000);
        TroubleTracker next = tracker();

        next.update(readsTheLogFirst ? List.of() : failing("a"));
        next.inherit(stored);
        next.update(failing("a"));

        assertThat(next.standing()).extracting(TroubleStatus::getSince).containsExactly(1_000L);
        assertThat(EventLog.OF_SERVICE.merge(stored, events)).isEqualTo(stored);
    }

    @Test
    void whatANewOwnerDoesNotFindAgainEndsAfterAWhile() {
        tracker.update(failing("a"));
        TroubleTracker next = tracker();
        next.inherit(List.copyOf(events));

        next.update(List.of());
        assertThat(EventLog.open(events)).hasSize(1);
        now.addAndGet(TroubleTracker.REDISCOVERY.toMillis());
        next.update(List.of());

        assertThat(EventLog.open(events)).isEmpty();
    }

    private TroubleTracker tracker() {
        return new TroubleTracker(() -> Instant.ofEpochMilli(now.get()), events::add, NOPLogger.NOP_LOGGER, meters);
    }

    private static List<Trouble> failing(String... names) {
        return List.of(Trouble.of(TroubleKind.ENDPOINTS_FAILING, "Some fail.")
                .in("cart")
                .affecting(Maps.asMap(Set.of(names), name -> "errors"), why -> why));
    }
}
