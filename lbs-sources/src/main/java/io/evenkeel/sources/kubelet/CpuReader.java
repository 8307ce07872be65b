package io.evenkeel.sources.kubelet;

import io.evenkeel.sources.kubernetes.ApiServer;
import java.io.IOException;
import java.util.Map;

/** The two places where Kubernetes keeps the CPU of pods. Reads block. Times are a node's own, in milliseconds. */
public interface CpuReader {
    record PodName(String namespace, String name) {}

    /** The CPU time that a pod had used by then. */
    record CpuTime(double seconds, long at) {}

    /** Its mean use, in a span that ended then. */
    record CpuRate(double cores, long at) {}

    /** It has one caller at a time. */
    @FunctionalInterface
    interface Kubelet {
        Map<PodName, CpuTime> read() throws IOException;
    }

    /** Does not block. */
    Kubelet kubelet(String node);

    Map<PodName, CpuRate> metricsApi(String namespace) throws IOException;

    static CpuReader of(ApiServer server) {
        return new CpuReader() {
            @Override
            public Kubelet kubelet(String node) {
                return new KubeletClient(server, node);
            }

            @Override
            public Map<PodName, CpuRate> metricsApi(String namespace) throws IOException {
                return MetricsApi.read(server, namespace);
            }
        };
    }
}
