package io.evenkeel.app.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MeteredTroublesTest {
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final AtomicLong now = new AtomicLong();
    private final MeteredTroubles troubles = new MeteredTroubles(meters, now::get);

    @Test
    void aGaugeIsTroubleOnceItHasLastedAndUntilItFalls() {
        AtomicInteger down =
                meters.gauge("evenkeel.peer.unreachable", Tags.of("datacenter", "west"), new AtomicInteger(1));

        assertThat(after(0)).isEmpty();
        assertThat(after(5)).containsExactly("No worker of datacenter west answers.");
        down.set(0);
        assertThat(after(1)).isEmpty();
    }

    @Test
    void aCounterIsTroubleWhileItKeepsRisingAndNotForOneBurst() {
        Counter expired = meters.counter("evenkeel.proxy.dropped", "reason", "expired");
        Counter replaced = meters.counter("evenkeel.proxy.dropped", "reason", "replaced");
        expired.increment(1000);
        assertThat(after(0)).isEmpty();
        assertThat(after(60)).isEmpty();

        for (int i = 0; i < 4; i++) {
            expired.increment();
            replaced.increment();
            assertThat(after(10)).hasSize(i == 3 ? 1 : 0);
        }

        assertThat(after(15)).isEmpty();
    }

    @Test
    void losingSeveralRegistrationsIsOneTrouble() {
        List<String> shown = List.of();
        for (int i = 0; i < 4; i++) {
            meters.counter("evenkeel.store.registrations.lost", "directory", "workers")
                    .increment();
            meters.counter("evenkeel.store.registrations.lost", "directory", "uploads")
                    .increment();
            shown = after(10);
        }

        assertThat(shown).containsExactly("A process keeps losing its registration.");
    }

    private List<String> after(int seconds) {
        now.addAndGet(TimeUnit.SECONDS.toNanos(seconds));
        return troubles.get().stream()
                .map(trouble -> trouble.toProto().getCause())
                .toList();
    }
}
