package io.evenkeel.transport.access;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CredentialReloaderTest {
    @Test
    void anUnforeseenFailureKeepsTheLastGoodValueAndDoesNotEndReloading() {
        MeterRegistry meters = new SimpleMeterRegistry();
        CredentialReloader reloader = new CredentialReloader(meters);
        AtomicReference<String> file = new AtomicReference<>("1");
        Supplier<Integer> value = reloader.watch("number", () -> Integer.valueOf(file.get()), loaded -> {});

        file.set("one");
        reloader.run();
        assertThat(value.get()).isEqualTo(1);
        assertThat(meters.counter("evenkeel.credentials.reload.failures").count())
                .isEqualTo(1);

        file.set("2");
        reloader.run();
        assertThat(value.get()).isEqualTo(2);
    }
}
