package io.evenkeel.sources.orca;

import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One service's ORCA streams: one to each listed endpoint if the service asks for ORCA, and none otherwise. */
final class OrcaSubscription implements LoadSubscription {
    private static final Logger LOG = LoggerFactory.getLogger(OrcaSubscription.class);

    private static final String ORIGIN = "orca";

    /** Between one connection and the next, so that a new owner of a large service sends no burst of handshakes. */
    private static final Duration STAGGER = Duration.ofMillis(1);

    private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(10);

    private final OrcaSource source;
    private final String service;
    private final Consumer<Measurement> listener;
    private boolean started;

    // These belong to the shared thread.
    private final Map<Address, OrcaStream> streams = new HashMap<>();
    private @Nullable Long warnedAt;

    OrcaSubscription(OrcaSource source, String service, Consumer<Measurement> listener) {
        this.source = source;
        this.service = service;
        this.listener = listener;
    }

    @Override
    public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
        if (config.orca().isEmpty()) {
            close();
            return;
        }
        started = true;
        OrcaStream.StreamOptions options = new OrcaStream.StreamOptions(
                config.orca().get(),
                config.interval(),
                config.clients().cluster().tls().map(ClusterSettings.Tls::serverName));
        source.thread.execute(() -> reconcile(options, listed));
    }

    @Override
    public void close() {
        if (started) {
            started = false;
            source.thread.execute(() -> {
                streams.values().forEach(OrcaStream::close);
                streams.clear();
            });
        }
    }

    void deliver(Address endpoint, Load load) {
        listener.accept(new Measurement(endpoint, ORIGIN, load));
    }

    /** A fleet's endpoints tend to share their trouble, so one of them speaks for all. */
    void warn(Address endpoint, String trouble) {
        long now = source.clock.getAsLong();
        if (warnedAt == null || now - warnedAt >= BETWEEN_WARNINGS.toNanos()) {
            warnedAt = now;
            LOG.warn("{}: no load from {} over ORCA, so it keeps its weight: {}", service, endpoint, trouble);
        }
    }

    private void reconcile(OrcaStream.StreamOptions next, List<DiscoveredEndpoint> endpoints) {
        Set<Address> wanted =
                endpoints.stream().map(DiscoveredEndpoint::address).collect(Collectors.toSet());
        for (Address gone : List.copyOf(Sets.difference(streams.keySet(), wanted))) {
            Objects.requireNonNull(streams.remove(gone)).close();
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
