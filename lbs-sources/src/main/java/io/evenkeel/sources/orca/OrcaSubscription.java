package io.evenkeel.sources.orca;

import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.sources.EndpointProblems;
import io.evenkeel.sources.EndpointProblems.EndpointProblem;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** One service's ORCA streams: one to each listed endpoint if the service asks for ORCA, and none otherwise. */
final class OrcaSubscription implements LoadSubscription {
    private static final String ORIGIN = "orca";

    /** Between one connection and the next, so that a new owner of a large service sends no burst of handshakes. */
    private static final Duration STAGGER = Duration.ofMillis(1);

    private final OrcaSource source;
    private final EndpointProblems problems = new EndpointProblems(ORIGIN);
    private final Consumer<Measurement> listener;
    private boolean started;
    private int endpoints;

    // This belongs to the shared thread.
    private final Map<Address, OrcaStream> streams = new HashMap<>();

    OrcaSubscription(OrcaSource source, Consumer<Measurement> listener) {
        this.source = source;
        this.listener = listener;
    }

    @Override
    public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
        if (config.orca().isEmpty()) {
            close();
            return;
        }
        started = true;
        endpoints = listed.size();
        OrcaStream.StreamOptions options = new OrcaStream.StreamOptions(
                config.orca().get(),
                config.interval(),
                config.clients().cluster().tls().map(ClusterSettings.Tls::serverName));
        source.thread.execute(() -> reconcile(options, listed));
    }

    @Override
    public Optional<SourceStatus> status() {
        return started
                ? Optional.of(problems.status("subscribed to each endpoint's reports", endpoints))
                : Optional.empty();
    }

    @Override
    public void close() {
        if (started) {
            started = false;
            source.thread.execute(() -> {
                streams.values().forEach(OrcaStream::close);
                streams.keySet().forEach(problems::clear);
                streams.clear();
            });
        }
    }

    void deliver(Address endpoint, Load load) {
        if (!load.isEmpty()) {
            problems.clear(endpoint);
        }
        listener.accept(new Measurement(endpoint, ORIGIN, load));
    }

    void warn(Address endpoint, String cause, String remedy) {
        problems.raise(endpoint, new EndpointProblem(cause, remedy));
    }

    private void reconcile(OrcaStream.StreamOptions next, List<DiscoveredEndpoint> listed) {
        Set<Address> wanted = listed.stream().map(DiscoveredEndpoint::address).collect(Collectors.toSet());
        for (Address gone : List.copyOf(Sets.difference(streams.keySet(), wanted))) {
            Objects.requireNonNull(streams.remove(gone)).close();
            problems.clear(gone);
        }
        int opening = 0;
        for (Address endpoint : wanted) {
            OrcaStream known = streams.get(endpoint);
            if (known == null || !known.options().equals(next)) {
                streams.computeIfAbsent(endpoint, address -> new OrcaStream(source, this, address, next))
                        .open(next, STAGGER.multipliedBy(opening++));
            }
        }
    }
}
