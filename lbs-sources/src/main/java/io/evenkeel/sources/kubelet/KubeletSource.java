package io.evenkeel.sources.kubelet;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.kubelet.CpuReader.CpuRate;
import io.evenkeel.sources.kubelet.CpuReader.CpuTime;
import io.evenkeel.sources.kubelet.CpuReader.PodName;
import io.evenkeel.sources.kubelet.ServicePods.MeasuredPod;
import io.evenkeel.sources.kubernetes.KubernetesSource;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import io.evenkeel.sources.pods.PodDirectory;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Measures the pods of every service that Kubernetes lists. Each node's kubelet is read once for all services. Pods on a node
 * whose kubelet fails are read from the metrics API, once for each namespace, until it answers again.
 */
public final class KubeletSource implements LoadSource {
    public static final String ORIGIN = "kubernetes";

    /** A pod is sampled every 10 to 20 s, at a phase of its own. This is the most that a sample waits to be seen. */
    public static final Duration TICK = Duration.ofSeconds(5);

    /** metrics-server has news every 15 s as it is usually deployed, and never sooner than every 10. */
    private static final int METRICS_API_TICKS = 2;

    private final CpuReader reader;
    private final boolean asksKubelets;
    private final PodDirectory directory;
    private final Executor thread;
    private final RepeatedRead.Schedule kubeletSchedule;
    private final RepeatedRead.Schedule metricsApiSchedule;
    private final Map<String, RepeatedRead<Map<PodName, CpuTime>>> kubelets = new HashMap<>();
    private final Map<String, RepeatedRead<Map<PodName, CpuRate>>> metricsApi = new HashMap<>();
    private final Set<CpuSubscription> subscriptions = new HashSet<>();
    private final AtomicInteger unmeasured = new AtomicInteger();

    /**
     * @param asksKubelets false to read only the metrics API
     * @param thread the directory's
     * @param kubeletReads may block; each node has at most one task there
     * @param apiReads likewise for each namespace. It is another, so that kubelets which never answer do not hold it up.
     */
    public KubeletSource(
            CpuReader reader,
            boolean asksKubelets,
            PodDirectory directory,
            Executor thread,
            Executor kubeletReads,
            Executor apiReads,
            MeterRegistry meters) {
        this.reader = reader;
        this.asksKubelets = asksKubelets;
        this.directory = directory;
        this.thread = thread;
        kubeletSchedule = new RepeatedRead.Schedule(1, kubeletReads, thread, counter(meters, "kubelet"));
        metricsApiSchedule =
                new RepeatedRead.Schedule(METRICS_API_TICKS, apiReads, thread, counter(meters, "metrics_api"));
        Gauge.builder("evenkeel.kubernetes.pods.unmeasured", unmeasured::get).register(meters);
    }

    @Override
    public LoadSubscription subscribe(String service, Consumer<Measurement> listener) {
        return new CpuSubscription(service, listener);
    }

    /** Starts the reads that are due. Call it every {@link #TICK}, on any thread. */
    public void tick() {
        thread.execute(() -> {
            List<MeasuredPod> pods = subscriptions.stream()
                    .flatMap(subscription -> subscription.pods().stream())
                    .toList();
            readKubelets(asksKubelets ? pods : List.of());
            readMetricsApi(pods.stream().filter(pod -> !hasKubelet(pod)).toList());
            unmeasured.set(
                    subscriptions.stream().mapToInt(CpuSubscription::review).sum());
        });
    }

    private void readKubelets(List<MeasuredPod> pods) {
        ListMultimap<String, MeasuredPod> byNode =
                Multimaps.index(pods, pod -> pod.spec().node());
        kubelets.keySet().retainAll(byNode.keySet());
        byNode.asMap()
                .forEach((node, own) -> kubelets.computeIfAbsent(
                                node,
                                key -> new RepeatedRead<>(
                                        "the kubelet of " + node, reader.kubelet(node)::read, kubeletSchedule))
                        .tick(page -> own.forEach(pod -> Optional.ofNullable(page.get(pod.name()))
                                .ifPresent(sample -> pod.measured(pod.usage().take(sample))))));
    }

    private void readMetricsApi(List<MeasuredPod> pods) {
        ListMultimap<String, MeasuredPod> byNamespace =
                Multimaps.index(pods, pod -> pod.name().namespace());
        metricsApi.keySet().retainAll(byNamespace.keySet());
        byNamespace
                .asMap()
                .forEach((namespace, own) -> metricsApi
                        .computeIfAbsent(
                                namespace,
                                key -> new RepeatedRead<>(
                                        "the metrics API", () -> reader.metricsApi(namespace), metricsApiSchedule))
                        .tick(list -> own.forEach(pod -> Optional.ofNullable(list.get(pod.name()))
                                .ifPresent(sample -> pod.measured(pod.usage().take(sample))))));
    }

    private boolean hasKubelet(MeasuredPod pod) {
        return asksKubelets && kubeletFailure(pod).isEmpty();
    }

    private Optional<ReadFailure> kubeletFailure(MeasuredPod pod) {
        return Optional.ofNullable(kubelets.get(pod.spec().node())).flatMap(RepeatedRead::failure);
    }

    private CpuCoverage coverage(ServicePods service) {
        List<MeasuredPod> others =
                service.pods().stream().filter(pod -> !hasKubelet(pod)).toList();
        return new CpuCoverage(
                service,
                service.pods().size() - others.size(),
                others.size(),
                others.stream()
                        .min(Comparator.comparing(pod -> pod.spec().node()))
                        .flatMap(this::kubeletFailure),
                Optional.ofNullable(metricsApi.get(service.namespace)).flatMap(RepeatedRead::failure));
    }

    private static Consumer<Boolean> counter(MeterRegistry meters, String from) {
        Counter read = meters.counter("evenkeel.kubernetes.cpu.reads", "from", from, "result", "read");
        Counter failed = meters.counter("evenkeel.kubernetes.cpu.reads", "from", from, "result", "failed");
        return succeeded -> (succeeded ? read : failed).increment();
    }

    private final class CpuSubscription implements LoadSubscription {
        private final String service;
        private final Consumer<Measurement> listener;

        /** The caller's own note of whether the thread has anything of this service. */
        private boolean active;

        private @Nullable ServicePods pods;
        private volatile Optional<SourceStatus> status = Optional.empty();

        CpuSubscription(String service, Consumer<Measurement> listener) {
            this.service = service;
            this.listener = listener;
        }

        @Override
        public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
            KubernetesSource.target(service, config.discovery())
                    .filter(target -> config.metrics().contains(Metric.CPU))
                    .ifPresentOrElse(
                            target -> {
                                active = true;
                                thread.execute(() -> follow(target.namespace(), listed));
                            },
                            this::close);
        }

        @Override
        public Optional<SourceStatus> status() {
            return status;
        }

        @Override
        public void close() {
            if (active) {
                active = false;
                thread.execute(this::stop);
            }
        }

        private void follow(String namespace, List<DiscoveredEndpoint> listed) {
            if (pods == null || !pods.namespace.equals(namespace)) {
                stop();
                pods = new ServicePods(namespace, directory, listener);
                subscriptions.add(this);
            }
            pods.list(listed);
        }

        private void stop() {
            Optional.ofNullable(pods).ifPresent(ServicePods::close);
            pods = null;
            status = Optional.empty();
            subscriptions.remove(this);
        }

        private Collection<MeasuredPod> pods() {
            return pods == null ? List.of() : pods.pods();
        }

        /** Brings the status up to date, and returns how many pods nothing measures. */
        private int review() {
            if (pods == null) {
                return 0;
            }
            CpuCoverage coverage = coverage(pods);
            status = Optional.of(coverage.status());
            return coverage.unmeasured();
        }
    }
}
