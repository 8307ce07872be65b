package io.evenkeel.agent;

import java.util.OptionalDouble;

/**
 * One figure's mean over each report. A source may serve one measurement for longer than a report lasts. That must not leak into
 * the next measurement's report, and is sent again exactly as it was, which is how the owner knows to count it once.
 */
final class FigureMean {
    private double reported = Double.NaN;
    private boolean repeated;
    private double mean;
    private int count;

    /** @param mayBeCached whether the value, if it has been reported already, is that same measurement */
    void add(double value, boolean mayBeCached) {
        if (mayBeCached && count == 0 && value == reported) {
            repeated = true;
        } else {
            // A running mean, which equal values leave exactly as it is.
            mean = ++count == 1 ? value : mean + (value - mean) / count;
        }
    }

    /** The mean since the last call. Empty if nothing was added. */
    OptionalDouble take() {
        reported = count > 0 ? mean : repeated ? reported : Double.NaN;
        count = 0;
        repeated = false;
        return Double.isNaN(reported) ? OptionalDouble.empty() : OptionalDouble.of(reported);
    }
}
