package io.evenkeel.client.report;

import io.evenkeel.api.Load;
import io.evenkeel.client.cpu.CpuMeter;
import java.io.IOException;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Gives a report its {@code cpu}, and tells the log when that is missing or in doubt. One thread reads it. */
public final class CpuGauge {
    /** Gives null while the use is not known. */
    public interface Source {
        CpuMeter.@Nullable Usage read() throws IOException;
    }

    private final Source source;
    private final String coresSetting;
    private final RecurringWarning trouble;
    private final AtomicLong failures = new AtomicLong();

    /** {@code coresSetting} is how the user can give the limit. */
    public CpuGauge(EndpointIdentity identity, Source source, String coresSetting) {
        this.source = source;
        this.coresSetting = coresSetting;
        this.trouble = new RecurringWarning(identity, "cpu is measured again");
    }

    public OptionalDouble read() {
        try {
            CpuMeter.Usage usage = source.read();
            if (usage == null) {
                return OptionalDouble.empty();
            }
            usage.limit()
                    .doubt()
                    .ifPresentOrElse(
                            doubt -> raise("cpu may read too low, since " + doubt + ". It is a fraction of all "
                                    + Math.round(usage.limit().cores()) + " processors; give the limit in "
                                    + coresSetting),
                            trouble::clear);
            return OptionalDouble.of(Math.min(usage.fraction(), Load.MAX_FIGURE));
        } catch (IOException | RuntimeException e) {
            raise("cpu is left out: " + e);
            return OptionalDouble.empty();
        }
    }

    /** How many readings have failed, or have been in doubt. */
    public long failures() {
        return failures.get();
    }

    private void raise(String warning) {
        failures.incrementAndGet();
        trouble.raise(warning);
    }
}
