package io.evenkeel.sources.kubelet;

import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where the CPU of one service's pods comes from.
 *
 * @param byKubelet how many are on a node whose kubelet can be read
 * @param others how many are not, and so depend on the metrics API
 * @param kubelet why one of those kubelets cannot be read; empty if none was asked
 * @param metricsApi why it cannot be read
 */
record CpuCoverage(
        ServicePods service,
        int byKubelet,
        int others,
        Optional<ReadFailure> kubelet,
        Optional<ReadFailure> metricsApi) {

    int unmeasured() {
        return metricsApi.isPresent() ? others : 0;
    }

    SourceStatus status() {
        if (byKubelet + others == 0) {
            return withoutPods();
        }
        String basis = ", as a fraction of " + service.basis().text();
        String since = kubelet.map(failure -> ", since " + failure.getMessage()).orElse("");
        if (others == 0) {
            return status("the CPU of " + pods(byKubelet) + " from the kubelets" + basis, "");
        }
        if (metricsApi.isEmpty()) {
            String rest = byKubelet == 0 ? "" : ", and of " + byKubelet + " from the kubelets";
            return status(
                    "the CPU of " + pods(others) + " from the slower metrics API" + since + rest + basis,
                    kubelet.map(ReadFailure::remedy).orElse(""));
        }
        return status(
                "no CPU for " + others + " of " + pods(byKubelet + others)
                        + (since.isEmpty() ? ", since " : since + ", and ")
                        + metricsApi.get().getMessage(),
                String.join(
                        "; or ",
                        Stream.concat(kubelet.stream(), metricsApi.stream())
                                .map(ReadFailure::remedy)
                                .toList()));
    }

    private SourceStatus withoutPods() {
        if (service.listed().isEmpty() || service.listed().stream().anyMatch(service.specs::isAwaited)) {
            return status("waiting for pods", "");
        }
        return service.specs
                .failure()
                .map(failure -> status("no CPU, since " + failure.getMessage(), failure.remedy()))
                .orElseGet(() -> status("no CPU, since no endpoint is a pod on a node", ""));
    }

    private static String pods(int count) {
        return Trouble.count(count, "pod", "pods");
    }

    private static SourceStatus status(String detail, String remedy) {
        return new SourceStatus(KubeletSource.ORIGIN, detail, remedy);
    }
}
