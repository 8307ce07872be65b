package io.evenkeel.client.cpu;

import java.io.IOException;
import java.time.Duration;
import java.util.OptionalDouble;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Turns an account's running total into the fraction of its limit that it used between two readings. Not thread-safe. */
public final class CpuMeter {
    /** A fraction in use, and what it is a fraction of. */
    public record Usage(double fraction, CpuLimit limit) {}

    private record Sample(long at, Duration used) {}

    private final CpuAccount account;
    private final OptionalDouble cores;
    private final LongSupplier clock;
    private @Nullable Sample last;

    /** {@code cores} overrides the account's own limit. The clock gives monotonic nanoseconds. */
    public CpuMeter(CpuAccount account, OptionalDouble cores, LongSupplier clock) {
        this.account = account;
        this.cores = cores;
        this.clock = clock;
    }

    /** Null the first time, and when the total has fallen. */
    public @Nullable Usage read() throws IOException {
        Sample before = last;
        Duration used = account.used();
        last = new Sample(clock.getAsLong(), used);
        if (before == null || last.at == before.at || used.compareTo(before.used) < 0) {
            return null;
        }
        double busy = (double) used.minus(before.used).toNanos() / (last.at - before.at);
        CpuLimit limit = cores.isPresent() ? CpuLimit.of(cores.getAsDouble()) : account.limit();
        return new Usage(busy / limit.cores(), limit);
    }
}
