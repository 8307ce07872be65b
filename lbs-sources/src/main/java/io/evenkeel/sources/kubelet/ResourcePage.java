package io.evenkeel.sources.kubelet;

import io.evenkeel.sources.kubelet.CpuReader.CpuTime;
import io.evenkeel.sources.kubelet.CpuReader.PodName;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.PageSample;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** A kubelet's {@code /metrics/resource}. A pod's own counter has its sidecars in it, and runs on when a container restarts. */
final class ResourcePage implements PageParser.Listener {
    static final int MAX_PODS = 10_000;

    private static final String POD_CPU = "pod_cpu_usage_seconds_total";

    /** A kubelet that has no figures still answers 200. Before Kubernetes 1.29 it had only the second name. */
    private static final Set<String> METRICS = Set.of(POD_CPU, "resource_scrape_error", "scrape_error");

    private final Map<PodName, CpuTime> pods = new HashMap<>();

    private ResourcePage() {}

    static Map<PodName, CpuTime> read(InputStream text) throws IOException {
        ResourcePage page = new ResourcePage();
        PageParser.read(text, false, page);
        return page.pods;
    }

    @Override
    public Set<String> metrics() {
        return METRICS;
    }

    @Override
    public void sample(PageSample sample) throws IOException {
        if (!sample.metric().equals(POD_CPU)) {
            if (sample.value() > 0) {
                throw new IOException("its container runtime gives it no figures");
            }
        } else if (pods.size() == MAX_PODS) {
            throw new IOException("it has more than " + MAX_PODS + " pods");
        } else if (sample.stamp().isPresent() && sample.value() > 0 && Double.isFinite(sample.value())) {
            // Zero stands for a figure that the runtime did not give.
            pods.put(
                    new PodName(sample.label("namespace"), sample.label("pod")),
                    new CpuTime(sample.value(), sample.stamp().getAsLong()));
        }
    }
}
