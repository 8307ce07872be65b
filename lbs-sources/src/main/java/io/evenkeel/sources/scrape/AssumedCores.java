package io.evenkeel.sources.scrape;

import com.google.common.math.Quantiles;
import java.util.Collection;

/**
 * What to divide CPU by where nothing says how many cores the endpoints have. One number serves for all of them, so it moves no
 * weight. It only keeps a fleet that uses several cores each from passing for saturated, which the law would learn nothing from.
 */
final class AssumedCores {
    /** A server with one busy thread, such as Node, can use a little more than one core, and then is saturated. */
    private static final double BEYOND_ONE = 1.1;

    private static final double NEARLY_ALL = 0.9;
    private static final double HEADROOM = 1.5;

    private volatile int cores = 1;

    int get() {
        return cores;
    }

    /** Takes how many cores each endpoint is using. */
    void observe(Collection<Double> inUse) {
        double typical = inUse.isEmpty() ? 0 : Quantiles.median().compute(inUse);
        if (typical > Math.max(BEYOND_ONE, NEARLY_ALL * cores)) {
            cores = (int) Math.ceil(HEADROOM * typical);
        }
    }
}
