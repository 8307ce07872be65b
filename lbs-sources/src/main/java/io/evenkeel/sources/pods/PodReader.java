package io.evenkeel.sources.pods;

import static com.google.common.base.Strings.nullToEmpty;

import io.evenkeel.sources.kubernetes.ApiServer;
import io.fabric8.kubernetes.api.model.PodList;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Reads whole pods. It blocks. */
@FunctionalInterface
public interface PodReader {
    /** Returns those of the named pods that exist. All of them have these labels, which narrow the search. */
    Map<String, PodSpec> read(String namespace, Set<String> names, Map<String, String> labels) throws IOException;

    /** Even one pod is listed, since that needs no right beyond those of discovery. */
    static PodReader of(ApiServer server) {
        return (namespace, names, labels) -> {
            Map<String, String> query = new HashMap<>(Map.of("limit", "200"));
            if (names.size() == 1) {
                query.put("fieldSelector", "metadata.name=" + names.iterator().next());
            } else {
                labels.forEach((key, value) -> query.merge("labelSelector", key + "=" + value, (a, b) -> a + "," + b));
            }
            Map<String, PodSpec> found = new HashMap<>();
            String next;
            do {
                PodList page =
                        server.get("api/v1/namespaces/" + namespace + "/pods", query, PodList.class, "list pods");
                page.getItems().stream()
                        .filter(pod -> names.contains(pod.getMetadata().getName()))
                        .forEach(pod -> found.put(pod.getMetadata().getName(), PodSpec.of(pod)));
                next = nullToEmpty(page.getMetadata().getContinue());
                query.put("continue", next);
            } while (!next.isEmpty());
            return found;
        };
    }
}
