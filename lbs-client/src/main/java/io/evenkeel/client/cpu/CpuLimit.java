package io.evenkeel.client.cpu;

import java.util.Optional;

/**
 * How much CPU something may use.
 *
 * @param cores need not be a whole number
 * @param doubt why the true limit may be lower, if it may
 */
public record CpuLimit(double cores, Optional<String> doubt) {
    static final CpuLimit NONE = of(Double.POSITIVE_INFINITY);

    static CpuLimit of(double cores) {
        return new CpuLimit(cores, Optional.empty());
    }

    static CpuLimit unknown(String reason) {
        return new CpuLimit(Double.POSITIVE_INFINITY, Optional.of(reason));
    }

    CpuLimit atMost(double most) {
        return new CpuLimit(Math.min(cores, most), doubt);
    }
}
