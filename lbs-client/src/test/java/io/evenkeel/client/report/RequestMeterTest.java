package io.evenkeel.client.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class RequestMeterTest {
    private static final long SECOND = 1_000_000_000;

    private long now;

    /** A positive step begins a request, and any other ends one. The clock may start anywhere, and wrap. */
    @Property(seed = "1", tries = 200)
    void theAreaIsThatUnderTheCurveOfRequestsInFlight(
            @ForAll long start, @ForAll List<@IntRange(min = -1_000_000, max = 1_000_000) Integer> steps) {
        now = start;
        RequestMeter meter = new RequestMeter(() -> now);
        Deque<RequestMeter.Request> open = new ArrayDeque<>();
        long area = 0;
        for (int step : steps) {
            if (step > 0) {
                open.add(meter.begin());
            } else if (!open.isEmpty()) {
                open.remove().close();
            }
            now += Math.abs(step);
            area += (long) open.size() * Math.abs(step);

            assertThat(meter.totals().area()).isEqualTo(area);
            assertThat(meter.totals().inflight()).isEqualTo(open.size());
        }
    }

    @Example
    void aHandlerThatThrowsHasFailed() {
        RequestMeter meter = new RequestMeter(() -> now);

        meter.handle(request -> assertThat(meter.totals().inflight()).isOne());
        meter.handle(RequestMeter.Request::fail);
        assertThatIOException()
                .isThrownBy(() -> meter.handle(request -> {
                    throw new IOException();
                }));

        assertThat(meter.totals()).isEqualTo(new RequestMeter.Totals(now, 0, 0, 3, 2));
    }

    @Example
    void eachRequestCountsOnceWhicheverThreadsEndIt() {
        RequestMeter meter = new RequestMeter(System::nanoTime);
        List<RequestMeter.Request> requests = IntStream.range(0, 50_000)
                .parallel()
                .mapToObj(i -> meter.begin())
                .toList();

        IntStream.range(0, 4).parallel().forEach(i -> requests.forEach(RequestMeter.Request::fail));

        assertThat(meter.totals())
                .extracting(RequestMeter.Totals::inflight, RequestMeter.Totals::ended, RequestMeter.Totals::failed)
                .containsExactly(0L, 50_000L, 50_000L);
    }

    @Example
    void aReportCoversTheTimeSinceTheLast() {
        RequestMeter meter = new RequestMeter(() -> now);
        ServerLoad load = load(meter, () -> 0.25);
        assertThat(load.get()).isEqualTo(Load.NONE);

        var unused = meter.begin();
        try (RequestMeter.Request failing = meter.begin()) {
            now += SECOND;
            failing.fail();
        }
        meter.begin().close();
        now += SECOND;
        assertThat(load.get()).isEqualTo(new Load(null, null, 0.25, 1.5, 1.0, 0.5));

        now += SECOND;
        assertThat(load.get()).isEqualTo(new Load(null, null, 0.25, 1.0, 0.0, 0.0));
    }

    @Example
    void figuresThatAreUnknownOrAbsurdAreLeftOut() {
        ServerLoad load = load(new RequestMeter(() -> now), () -> Double.NaN);
        var unused = load.get();
        now += SECOND;

        assertThat(load.get()).isEqualTo(Load.NONE);
    }

    private static ServerLoad load(RequestMeter meter, DoubleSupplier utilization) {
        EndpointIdentity identity = new EndpointIdentity("cart", Address.parse("address", "10.0.0.1:80"), "", "");
        return new ServerLoad(identity, meter, Optional.empty(), Optional.empty(), Optional.of(utilization));
    }
}
