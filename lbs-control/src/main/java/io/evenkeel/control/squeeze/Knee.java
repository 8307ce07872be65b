package io.evenkeel.control.squeeze;

/**
 * Where harm began.
 *
 * @param rps the requests a second that the endpoint served there
 * @param load the greatest of its CPU, GPU and utilization there; NaN if it has none
 * @param confirmed whether two climbs found it
 */
public record Knee(double rps, double load, Sign sign, boolean confirmed) {
    /** Two climbs agree if their knees are no further apart than this. */
    private static final double AGREEMENT = 1.1;

    /** It lies between the last harmless step and the next, unless the endpoint collapsed in that. */
    static Knee between(FigureSums harmless, FigureSums harmful, Sign sign) {
        FigureSums both = harmful.served() > harmless.served() ? harmless.plus(harmful) : harmless;
        return new Knee(both.served(), both.meanLoad(), sign, false);
    }

    /**
     * Takes a later climb's knee. A pause or a noisy neighbour can only make one too low, so of two that disagree the higher
     * stands.
     */
    Knee with(Knee later) {
        if (Math.max(rps, later.rps) <= AGREEMENT * Math.min(rps, later.rps)) {
            return new Knee((rps + later.rps) / 2, (load + later.load) / 2, later.sign, true);
        }
        return later.rps > rps ? later : this;
    }
}
