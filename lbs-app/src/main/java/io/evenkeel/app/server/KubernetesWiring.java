package io.evenkeel.app.server;

import io.evenkeel.api.ServiceConfig;
import io.evenkeel.app.server.KubernetesOptions.CpuSource;
import io.evenkeel.config.file.AnnotationParser;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.OptIns;
import io.evenkeel.sources.SourceSubscription;
import io.evenkeel.sources.kubelet.CpuReader;
import io.evenkeel.sources.kubelet.KubeletSource;
import io.evenkeel.sources.kubernetes.Annotations;
import io.evenkeel.sources.kubernetes.ApiServer;
import io.evenkeel.sources.kubernetes.KubernetesSource;
import io.evenkeel.sources.pods.OwnPodsOnly;
import io.evenkeel.sources.pods.PodDirectory;
import io.evenkeel.sources.pods.PodReader;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** What a worker takes from its cluster: endpoints, opt-ins and the CPU of pods. */
final class KubernetesWiring {
    private static final int CONCURRENT_API_READS = 4;
    private static final int CONCURRENT_KUBELET_READS = 32;

    private final ProcessContext context;
    private final ApiServer server;
    private final CpuSource cpu;
    private final KubernetesSource source;
    private final ScheduledExecutorService podThread;
    private final Executor apiReads;
    private final PodDirectory directory;

    private KubernetesWiring(ProcessContext context, KubernetesOptions options, ApiServer server) {
        this.context = context;
        this.server = context.lifetime.own(server);
        cpu = options.cpu();
        source = new KubernetesSource(
                server,
                options.namespaces(),
                options.labels(),
                context.lifetime.scheduler("kubernetes", 1),
                System::nanoTime,
                context.meters);
        podThread = context.lifetime.scheduler("pods", 1);
        apiReads = context.lifetime.scheduler("kubernetes-read", CONCURRENT_API_READS);
        directory = new PodDirectory(PodReader.of(server), podThread, apiReads);
        source.onPodChanges(directory::changed);
    }

    /** Empty if there is no cluster to watch. */
    static Optional<KubernetesWiring> open(ProcessContext context, KubernetesOptions options) {
        return options.open().map(server -> new KubernetesWiring(context, options, server));
    }

    KubernetesSource source() {
        return source;
    }

    SourceSubscription watch(Consumer<OptIns> listener) {
        AnnotationParser parser = new AnnotationParser(context.parser);
        return source.watch(
                (service, text) -> {
                    ServiceFile read = parser.parse(Annotations.SETTINGS_KEY, service, text);
                    return new OptIns.Settings(
                            read.path(),
                            read.config(),
                            read.problems().stream()
                                    .map(problem -> problem.describe(read.path()))
                                    .toList());
                },
                listener);
    }

    /** Keeps a source within an annotation's reach. {@code calls} says under which settings it calls endpoints. */
    static LoadSource guard(Optional<KubernetesWiring> cluster, LoadSource caller, Predicate<ServiceConfig> calls) {
        return cluster.<LoadSource>map(
                        own -> new OwnPodsOnly(caller, calls, own.directory, own.podThread, own.context.meters))
                .orElse(caller);
    }

    /** Call once. */
    Optional<LoadSource> podCpu() {
        if (cpu == CpuSource.NONE) {
            return Optional.empty();
        }
        KubeletSource kubelets = new KubeletSource(
                CpuReader.of(server),
                cpu == CpuSource.KUBELET,
                directory,
                podThread,
                context.lifetime.scheduler("kubelet-read", CONCURRENT_KUBELET_READS),
                apiReads,
                context.meters);
        context.lifetime.repeat("kubelets", KubeletSource.TICK, kubelets::tick);
        return Optional.of(kubelets);
    }
}
