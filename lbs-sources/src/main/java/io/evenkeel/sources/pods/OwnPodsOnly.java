package io.evenkeel.sources.pods;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.kubernetes.KubernetesSource;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guards a source that calls endpoints. A namespace's users can annotate a Service, write a slice with any address in it, and
 * name any port. So for a service that opted in, the source is given only addresses that Kubernetes gave to pods of that
 * namespace, and none that a pod shares with its node. Having read the pods, it also tells the source their cores.
 */
public final class OwnPodsOnly implements LoadSource {
    private final LoadSource source;
    private final Predicate<ServiceConfig> calls;
    private final PodDirectory directory;
    private final Executor thread;
    private final Counter refusals;

    /**
     * @param calls whether the source calls the endpoints of a service with these settings
     * @param thread the directory's
     */
    public OwnPodsOnly(
            LoadSource source,
            Predicate<ServiceConfig> calls,
            PodDirectory directory,
            Executor thread,
            MeterRegistry meters) {
        this.source = source;
        this.calls = calls;
        this.directory = directory;
        this.thread = thread;
        this.refusals = meters.counter("evenkeel.kubernetes.addresses.refused");
    }

    @Override
    public LoadSubscription subscribe(String service, Consumer<Measurement> listener) {
        return new GuardedSubscription(source.subscribe(service, listener));
    }

    /** Its monitor gives the source one caller at a time. */
    private final class GuardedSubscription implements LoadSubscription {
        private final LoadSubscription inner;

        /** Null while the source needs no guard. */
        private @Nullable ServiceConfig guarded;

        private List<DiscoveredEndpoint> listed = List.of();
        private Map<Address, String> refused = Map.of();
        private PodDirectory.@Nullable ListedPods pods;

        GuardedSubscription(LoadSubscription inner) {
            this.inner = inner;
        }

        @Override
        public synchronized void update(ServiceConfig config, List<DiscoveredEndpoint> endpoints) {
            boolean guard = config.discovery() instanceof ServiceConfig.Discovery.OptedIn && calls.test(config);
            if (guard || guarded != null) {
                thread.execute(this::follow);
            }
            guarded = guard ? config : null;
            listed = endpoints;
            if (!guard) {
                refused = Map.of();
                inner.update(config, endpoints);
            }
        }

        private synchronized void follow() {
            if (guarded == null) {
                Optional.ofNullable(pods).ifPresent(PodDirectory.ListedPods::close);
                pods = null;
                return;
            }
            if (pods == null) {
                String namespace = KubernetesSource.target(guarded.service(), guarded.discovery())
                        .orElseThrow()
                        .namespace();
                pods = directory.follow(namespace, this::follow);
            }
            pods.list(listed);
            CpuBasis basis = CpuBasis.of(
                    listed.stream().map(pods::spec).flatMap(Optional::stream).toList());
            List<DiscoveredEndpoint> allowed = new ArrayList<>();
            Map<Address, String> others = new HashMap<>();
            for (DiscoveredEndpoint endpoint : listed) {
                Optional<PodSpec> spec = pods.spec(endpoint);
                if (spec.filter(pod -> pod.owns(endpoint.address())).isPresent()) {
                    allowed.add(basis.isStated() ? endpoint.withCores(basis.cores(spec.get())) : endpoint);
                } else if (spec.isPresent()) {
                    others.put(endpoint.address(), "pod " + endpoint.hostname() + " does not have it to itself");
                } else if (!pods.isAwaited(endpoint)) {
                    others.put(
                            endpoint.address(),
                            pods.failure().map(Throwable::getMessage).orElse("it is no pod of the namespace"));
                }
            }
            refusals.increment((double) others.keySet().stream()
                    .filter(address -> !refused.containsKey(address))
                    .count());
            refused = others;
            inner.update(guarded, List.copyOf(allowed));
        }

        @Override
        public synchronized Optional<SourceStatus> status() {
            return inner.status();
        }

        @Override
        public synchronized List<Trouble> troubles() {
            if (refused.isEmpty()) {
                return inner.troubles();
            }
            Trouble trouble = Trouble.of(
                            TroubleKind.SOURCE_DEGRADED,
                            Trouble.count(refused.size(), "endpoint is", "endpoints are")
                                    + " not asked for load, since an annotation reaches only its namespace's own pods.")
                    .about("own pods")
                    .affecting(refused, reason -> reason)
                    .nextStep("For other addresses, or `hostNetwork`, write a service file with the key `kubernetes`.");
            return Stream.concat(Stream.of(trouble), inner.troubles().stream()).toList();
        }

        @Override
        public synchronized void close() {
            if (guarded != null) {
                guarded = null;
                thread.execute(this::follow);
            }
            inner.close();
        }
    }
}
