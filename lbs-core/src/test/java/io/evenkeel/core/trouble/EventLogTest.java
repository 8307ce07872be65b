package io.evenkeel.core.trouble;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.proto.v1.Event;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class EventLogTest {
    @Test
    void whatSeveralProcessesRecordOfOneOutageIsKeptOnce() {
        List<Event> first = List.of(state(1_000, true), state(9_000, false));
        List<Event> second = List.of(state(1_200, true), state(9_300, false));

        assertThat(EventLog.OF_DATACENTER.merge(second, first)).isEqualTo(first);
    }

    @Test
    void aBeginningWhoseEndWentUnrecordedDoesNotHideTheNextForEver() {
        List<Event> events = List.of(state(1_000, true), state(3_600_000, true));

        assertThat(EventLog.OF_DATACENTER.merge(events, List.of())).isEqualTo(events);
    }

    @Test
    void aLogKeepsItsNewestEventsWithinItsSizeAndMergingAgainChangesNothing() {
        Random random = new Random(1);
        List<Event> log = List.of();
        for (int time = 1; time < 500; time++) {
            Event event = EventLog.event(time, "drain", "drained", "é".repeat(random.nextInt(2000)))
                    .build();
            log = EventLog.OF_SERVICE.merge(log, List.of(event));

            assertThat(log).endsWith(event).isEqualTo(EventLog.OF_SERVICE.merge(log, log));
            assertThat(log.stream().mapToInt(Event::getSerializedSize).sum())
                    .isLessThanOrEqualTo(EventLog.OF_SERVICE.maxBytes());
        }
    }

    private static Event state(long time, boolean began) {
        return EventLog.event(time, "store_unreachable", "label", "text")
                .setBegan(began)
                .build();
    }
}
