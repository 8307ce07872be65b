package io.evenkeel.sources.pods;

import java.util.Collection;

/**
 * What the CPU of a service's pods is divided by. Their figures are compared, so all use their limits, or else all use their
 * requests: beside pods with a limit, one with only a request would seem several times as busy.
 *
 * @param usual the cores of a pod that states none
 * @param text for an operator
 */
public record CpuBasis(boolean byLimit, double usual, String text) {
    /** A token request is no measure of a pod. Divided by it, upkeep would pass for a heavy load. */
    static final double LEAST_REQUEST = 0.1;

    private static final CpuBasis ONE_CORE = new CpuBasis(false, 1, "one core");

    public static CpuBasis of(Collection<PodSpec> pods) {
        if (pods.stream().allMatch(pod -> pod.limit() > 0)) {
            return new CpuBasis(true, 1, "each pod's limit");
        }
        double[] requests = pods.stream()
                .mapToDouble(PodSpec::request)
                .filter(request -> request > 0)
                .sorted()
                .toArray();
        return requests.length == 0
                ? ONE_CORE
                : new CpuBasis(false, requests[requests.length / 2], "each pod's request");
    }

    /** False where no pod says how much it has. */
    public boolean isStated() {
        return !equals(ONE_CORE);
    }

    public double cores(PodSpec pod) {
        return byLimit ? pod.limit() : Math.max(LEAST_REQUEST, pod.request() > 0 ? pod.request() : usual);
    }
}
