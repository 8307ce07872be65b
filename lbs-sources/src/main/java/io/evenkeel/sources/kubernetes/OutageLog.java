package io.evenkeel.sources.kubernetes;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells operators when a scope's watches fail: once for each cause, and once when they are back. */
final class OutageLog {
    private static final Logger LOG = LoggerFactory.getLogger(OutageLog.class);

    private final String place;
    private final Counter outages;
    private final AtomicInteger down = new AtomicInteger();
    private final SortedSet<String> told = new TreeSet<>();

    OutageLog(String server, String namespace, MeterRegistry meters) {
        place = (namespace.equals(Annotations.EVERYWHERE) ? "" : "in namespace " + namespace + " ") + "at " + server;
        outages = meters.counter("evenkeel.kubernetes.outages");
        Gauge.builder("evenkeel.kubernetes.watches.down", down::get)
                .tag("scope", namespace)
                .register(meters);
    }

    /** @param caches by the name of their resource */
    void observe(Map<String, ObjectCache<?, ?>> caches) {
        SortedMap<String, SortedSet<String>> byCause = new TreeMap<>();
        caches.forEach((resource, cache) -> {
            if (cache.trouble() != null) {
                byCause.computeIfAbsent(cache.trouble(), cause -> new TreeSet<>())
                        .add(resource);
            }
        });
        down.set((int) caches.values().stream()
                .filter(cache -> !cache.isCurrent() || cache.trouble() != null)
                .count());
        if (byCause.isEmpty() && !told.isEmpty()) {
            told.clear();
            LOG.info("Watching Kubernetes {} again", place);
        } else if (!byCause.isEmpty() && told.isEmpty()) {
            outages.increment();
        }
        byCause.forEach((cause, resources) -> {
            if (told.add(cause)) {
                LOG.warn(
                        "Cannot watch Kubernetes {} {}, so what was last known stands: {}",
                        String.join(", ", resources),
                        place,
                        cause);
            }
        });
    }
}
