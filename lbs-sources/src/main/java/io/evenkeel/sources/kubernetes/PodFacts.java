package io.evenkeel.sources.kubernetes;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What matters of a pod. The replicas of a workload share one of these.
 *
 * @param truncated whether it has more labels than may travel in a routing table
 */
record PodFacts(Map<String, String> labels, boolean truncated, boolean deleting) {
    static final int MAX_LABELS = 64;

    private static final Interner<PodFacts> SHARED = Interners.newWeakInterner();

    /** Tools put a prefix on their keys, and people mostly do not. */
    private static final Comparator<String> PEOPLES_FIRST =
            Comparator.<String, Boolean>comparing(key -> key.contains("/")).thenComparing(Comparator.naturalOrder());

    /** @param wanted the keys of the labels to keep; empty for all */
    static PodFacts of(ObjectMeta pod, Set<String> wanted) {
        Map<String, String> labels = pod.getLabels();
        List<String> keys = labels.keySet().stream()
                .filter(key -> wanted.isEmpty() || wanted.contains(key))
                .sorted(PEOPLES_FIRST)
                .toList();
        return SHARED.intern(new PodFacts(
                keys.stream().limit(MAX_LABELS).collect(Collectors.toUnmodifiableMap(String::intern, labels::get)),
                keys.size() > MAX_LABELS,
                pod.getDeletionTimestamp() != null));
    }
}
