package io.evenkeel.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.proxy.Backlog.ReceivedReport;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class BacklogTest {
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Backlog backlog = new Backlog(meters);

    @Test
    void aReplacementKeepsItsPlaceInTheQueue() {
        List.of(received("a", 1, 0), received("a", 2, 1), received("b", 1, 2), received("a", 1, 3))
                .forEach(backlog::add);

        assertThat(backlog.take(2, 3)).containsExactly(received("a", 1, 3), received("a", 2, 1));
        assertThat(backlog.take(2, 3)).containsExactly(received("b", 1, 2));
        assertThat(dropped("replaced")).isEqualTo(1);
    }

    @Test
    void aServicesTurnCoversWhatItHadWhenTheTurnBegan() {
        List.of(received("a", 1, 0), received("b", 1, 0), received("a", 2, 0), received("a", 3, 0))
                .forEach(backlog::add);

        assertThat(backlog.take(2, 0)).containsExactly(received("a", 1, 0), received("a", 2, 0));
        backlog.add(received("a", 1, 1));

        assertThat(backlog.take(9, 1)).containsExactly(received("a", 3, 0), received("b", 1, 0), received("a", 1, 1));
    }

    @Property(seed = "3", tries = 50)
    void underOverloadEveryEndpointIsSoonHeardWhateverItsServicesSize(
            @ForAll @Size(min = 1, max = 8) List<@IntRange(min = 1, max = 60) Integer> sizes,
            @ForAll @IntRange(min = 1, max = 20) int batch) {
        Backlog overloaded = new Backlog(meters);
        List<ReceivedReport> fleet = new ArrayList<>();
        for (int service = 0; service < sizes.size(); service++) {
            for (int port = 1; port <= sizes.get(service); port++) {
                fleet.add(received("s" + service, port, 0));
            }
        }
        List<ReceivedReport> heard = new ArrayList<>();
        int twoPasses = 2 * fleet.size() + batch;

        while (heard.size() < 3 * twoPasses) {
            fleet.forEach(overloaded::add);
            heard.addAll(overloaded.take(batch, 0));
        }

        assertThat(Set.copyOf(heard.subList(heard.size() - twoPasses, heard.size())))
                .hasSameSizeAs(fleet);
    }

    @Test
    void reportsLeaveALongBacklogAsTheyCameAndAnOlderOneReplacesNone() {
        Random random = new Random(2);
        List<ReceivedReport> all = Stream.concat(
                        IntStream.rangeClosed(1, Backlog.ENCODE_FROM).mapToObj(port -> received("a", port, 1)),
                        IntStream.rangeClosed(1, 200).mapToObj(port -> drawn(port, random)))
                .toList();
        all.forEach(backlog::add);
        all.forEach(newer -> backlog.add(new ReceivedReport(newer.report(), 0)));

        assertThat(backlog.take(all.size(), 1)).isEqualTo(all);
    }

    private static ReceivedReport drawn(int port, Random random) {
        Supplier<Double> figure = () -> random.nextBoolean() ? null : random.nextInt(3) * random.nextDouble();
        Supplier<String> text =
                () -> List.of("h", "ö", "主").get(random.nextInt(3)).repeat(random.nextInt(254));
        Load load = new Load(figure.get(), figure.get(), figure.get(), figure.get(), figure.get(), figure.get());
        Instant time =
                random.nextBoolean() ? null : Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000_000));
        return new ReceivedReport(
                new Report(
                        "b",
                        Address.parse("[fd::1]:" + port),
                        text.get(),
                        text.get(),
                        text.get(),
                        load,
                        random.nextBoolean(),
                        time),
                1);
    }

    @Test
    void aReportThatComesBackDoesNotReplaceAGoodbyeOfTheSameTime() {
        ReceivedReport goodbye = timed(7, true, 1);
        backlog.add(goodbye);
        backlog.add(timed(7, false, 0));

        assertThat(backlog.take(2, 1)).containsExactly(goodbye);
    }

    @Test
    void reportsTooOldAreDroppedAndCountedAlsoAsTheClockOverflows() {
        long start = Long.MAX_VALUE - 1;
        backlog.add(received("a", 1, start));
        backlog.add(received("a", 2, start + 1));

        assertThat(backlog.take(1, start + 1 + Backlog.MAX_AGE.toNanos())).containsExactly(received("a", 2, start + 1));
        assertThat(dropped("expired")).isEqualTo(1);
        assertThat(backlog.size()).isZero();
    }

    @Property(seed = "1", tries = 200)
    void theReportersClockDecidesWhateverTheOrderOfArrival(
            @ForAll @Size(min = 1, max = 20) List<@IntRange(max = 30) Integer> seconds, @ForAll Random random) {
        Backlog fresh = new Backlog(meters);
        seconds.forEach(second -> fresh.add(timed(second, false, random.nextInt(100))));

        assertThat(fresh.take(2, 100))
                .extracting(received -> (int) received.report().time().getEpochSecond())
                .containsExactly(seconds.stream().reduce(0, Math::max));
    }

    private double dropped(String reason) {
        return meters.counter("evenkeel.proxy.dropped", "reason", reason).count();
    }

    private static ReceivedReport received(String service, int port, long takenAt) {
        return new ReceivedReport(Report.of(service, Address.parse("10.0.0.1:" + port), Load.NONE), takenAt);
    }

    private static ReceivedReport timed(int second, boolean draining, long takenAt) {
        Address address = Address.parse("10.0.0.1:80");
        return new ReceivedReport(
                new Report("a", address, "", "", "", Load.NONE, draining, Instant.ofEpochSecond(second)), takenAt);
    }
}
