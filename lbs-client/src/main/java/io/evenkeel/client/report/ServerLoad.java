package io.evenkeel.client.report;

import io.evenkeel.api.Load;
import io.evenkeel.client.cpu.CpuMeter;
import io.evenkeel.client.report.RequestMeter.Totals;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gathers this server's figures for the time since it was last asked. One that cannot be had is left out. */
final class ServerLoad implements Supplier<Load> {
    private final RequestMeter requests;
    private final CpuGauge cpu;
    private final Gauge gpu;
    private final Gauge utilization;
    private @Nullable Totals last;

    ServerLoad(
            EndpointIdentity identity,
            RequestMeter requests,
            Optional<CpuMeter> cpu,
            Optional<DoubleSupplier> gpu,
            Optional<DoubleSupplier> utilization) {
        this.requests = requests;
        this.cpu = new CpuGauge(identity, () -> cpu.isEmpty() ? null : cpu.get().read(), "cores(...)");
        this.gpu = new Gauge(
                identity, "gpu", () -> gpu.map(DoubleSupplier::getAsDouble).orElse(null));
        this.utilization = new Gauge(
                identity,
                "utilization",
                () -> utilization.map(DoubleSupplier::getAsDouble).orElse(null));
    }

    @Override
    public Load get() {
        Totals before = last;
        Totals now = requests.totals();
        last = now;
        OptionalDouble used = cpu.read();
        Load gauges = new Load(
                used.isPresent() ? used.getAsDouble() : null, gpu.read(), utilization.read(), null, null, null);
        if (before == null || now.at() == before.at()) {
            return Load.NONE;
        }
        // An application that never uses the meter has unknown traffic, which is not the same as none.
        if (now.begun() == 0) {
            return gauges;
        }
        double nanos = (double) (now.at() - before.at());
        return new Load(
                gauges.cpu(),
                gauges.gpu(),
                gauges.utilization(),
                Math.max(0, (now.area() - before.area()) / nanos),
                1e9 * (now.ended() - before.ended()) / nanos,
                1e9 * (now.failed() - before.failed()) / nanos);
    }

    private interface Reading {
        @Nullable
        Double take();
    }

    private static final class Gauge {
        private final String name;
        private final Reading reading;
        private final RecurringWarning trouble;

        Gauge(EndpointIdentity identity, String name, Reading reading) {
            this.name = name;
            this.reading = reading;
            this.trouble = new RecurringWarning(identity, name + " is measured again");
        }

        @Nullable
        Double read() {
            try {
                Double figure = reading.take();
                if (figure == null || (figure >= 0 && figure <= Load.MAX_FIGURE)) {
                    trouble.clear();
                    return figure;
                }
                trouble.raise(name + " is left out: it is not a number from 0 to 1e12");
            } catch (RuntimeException e) {
                trouble.raise(name + " is left out: " + e);
            }
            return null;
        }
    }
}
