package io.evenkeel.sources.kubelet;

import io.evenkeel.sources.kubelet.CpuReader.CpuRate;
import io.evenkeel.sources.kubelet.CpuReader.PodName;
import io.evenkeel.sources.kubernetes.ApiServer;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Reads what metrics-server has made of the kubelets' pages. */
final class MetricsApi {
    private MetricsApi() {}

    static Map<PodName, CpuRate> read(ApiServer server, String namespace) throws IOException {
        Map<PodName, CpuRate> rates = new HashMap<>();
        for (JsonNode pod : list(server, namespace).path("items")) {
            double cores = 0;
            for (JsonNode container : pod.path("containers")) {
                cores += new Quantity(container.at("/usage/cpu").asString("0"))
                        .getNumericalAmount()
                        .doubleValue();
            }
            if (!pod.path("containers").isEmpty()) {
                rates.put(
                        new PodName(namespace, pod.at("/metadata/name").asString()),
                        new CpuRate(
                                cores,
                                Instant.parse(pod.path("timestamp").asString()).toEpochMilli()));
            }
        }
        return rates;
    }

    private static JsonNode list(ApiServer server, String namespace) throws ReadFailure {
        String path = "apis/metrics.k8s.io/v1beta1/namespaces/" + namespace + "/pods";
        try {
            return server.get(path, Map.of(), JsonNode.class, "list pods.metrics.k8s.io");
        } catch (FileNotFoundException e) {
            throw new ReadFailure("the cluster has no metrics API", "install metrics-server");
        } catch (IOException e) {
            throw ReadFailure.of("the metrics API", e, "mend metrics-server, until `kubectl top pods` works");
        }
    }
}
