package io.evenkeel.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {"90s", "90 S", " 1m30s ", "1 min 30 sec", "1.5m", "90000ms", "PT1M30S", "pt90s", ".025 hours"})
    void everySpellingMeansTheSame(String text) {
        assertThat(Durations.parse("interval", text)).hasSeconds(90);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "5",
                "s",
                "-5s",
                "1,5s",
                "5s5s",
                "30s1m",
                "1m30",
                "1:30",
                "5 months",
                "0.5ms",
                "PT0.0001S",
                "P1M",
                "-PT5S",
                "PT-5S",
                "999999999999999d",
                "PT9223372036854775807S",
                "P999999999999999999D",
                "５s"
            })
    void whatIsAmbiguousOrOutOfReachIsRefused(String text) {
        assertThatThrownBy(() -> Durations.parse("interval", text))
                .isInstanceOf(InvalidValueException.class)
                .hasMessageContainingAll("interval", "with a unit");
    }

    @Property(seed = "1")
    void whatIsWrittenReadsBack(
            @ForAll @LongRange(max = 30_000) long count, @ForAll @LongRange(min = 1, max = 86_400_000) long unit) {
        Duration duration = Duration.ofMillis(count * unit);
        assertThat(Durations.parse("", Durations.format(duration))).isEqualTo(duration);
    }
}
