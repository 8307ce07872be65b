package io.evenkeel.transport.listen;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class StreamDrainerTest {
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    @Property(seed = "8", tries = 100)
    void everyStreamEndsOnceWithinThePeriod(
            @ForAll @IntRange(max = 5_000) int streams, @ForAll @IntRange(max = 60_000) int millis)
            throws InterruptedException {
        Duration period = Duration.ofMillis(millis);

        assertThat(endTimes(streams, period)).hasSize(streams).allMatch(time -> time <= period.toNanos());
    }

    @Test
    void manyStreamsEndAtAnEvenPace() throws InterruptedException {
        Map<Long, Long> bySecond = endTimes(50_000, Duration.ofSeconds(20)).stream()
                .collect(Collectors.groupingBy(time -> time / SECOND, Collectors.counting()));

        assertThat(bySecond.values()).hasSize(20).allMatch(count -> count > 2_400 && count < 2_600);
    }

    @Test
    void aFewStreamsDoNotTakeTheWholePeriod() throws InterruptedException {
        assertThat(endTimes(5, Duration.ofSeconds(20))).doesNotHaveDuplicates().allMatch(time -> time < SECOND);
    }

    private static List<Long> endTimes(int streams, Duration period) throws InterruptedException {
        AtomicLong now = new AtomicLong();
        List<Long> times = new ArrayList<>();
        new StreamDrainer(now::addAndGet).spread(Collections.nCopies(streams, () -> times.add(now.get())), period);
        return times;
    }
}
