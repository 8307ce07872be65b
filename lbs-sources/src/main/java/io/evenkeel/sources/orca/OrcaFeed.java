package io.evenkeel.sources.orca;

import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.Listed;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One service's ORCA streams. The public methods never block, and are for one caller at a time. */
public final class OrcaFeed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OrcaFeed.class);

    /** Between one connection and the next, so that a new owner of a large service sends no burst of handshakes. */
    private static final Duration STAGGER = Duration.ofMillis(1);

    private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(10);

    private final Orca shared;
    private final String service;
    private final Consumer<Report> listener;
    private final Set<Address> leaving = new HashSet<>();
    private List<Listed> listed = List.of();
    private OrcaStream.@Nullable Terms terms;

    // These belong to the shared thread.
    private final Map<Address, OrcaStream> streams = new HashMap<>();
    private @Nullable Long warnedAt;

    OrcaFeed(Orca shared, String service, Consumer<Report> listener) {
        this.shared = shared;
        this.service = service;
        this.listener = listener;
    }

    /** Holds a stream to each listed endpoint if the service asks for ORCA, and none otherwise. */
    public void configure(ServiceConfig config) {
        if (config.orca().isEmpty()) {
            close();
            return;
        }
        terms = new OrcaStream.Terms(
                config.orca().get(),
                config.interval(),
                config.clients().cluster().tls().map(ClusterSettings.Tls::serverName));
        subscribe();
    }

    /** Takes what discovery has found. An endpoint that only registered by reporting is never dialled. */
    public void list(List<Listed> endpoints) {
        listed = endpoints;
        if (!leaving.isEmpty()) {
            leaving.retainAll(addresses(endpoints));
        }
        subscribe();
    }

    /** Notes the endpoints that told an earlier owner that they are draining. */
    public void inherit(RoutingTable last) {
        last.endpoints().stream()
                .filter(endpoint -> endpoint.weight() == 0 && !last.drained().contains(endpoint.address()))
                .forEach(endpoint -> leaving.add(endpoint.address()));
    }

    /** Notes an accepted report that an endpoint sent itself. ORCA has no word for draining, and must not undo that one's. */
    public void heard(Report report) {
        if (terms != null && report.draining()) {
            leaving.add(report.address());
        } else {
            leaving.remove(report.address());
        }
    }

    @Override
    public void close() {
        leaving.clear();
        if (terms != null) {
            terms = null;
            shared.thread.execute(() -> {
                streams.values().forEach(OrcaStream::close);
                streams.clear();
            });
        }
    }

    /** Whether a report that the listener was given still counts: ORCA is on, and the endpoint has not said goodbye. */
    public boolean wants(Address endpoint) {
        return terms != null && !leaving.contains(endpoint);
    }

    void deliver(Address endpoint, Load load) {
        listener.accept(Report.of(service, endpoint, load));
    }

    /** A fleet's endpoints tend to share their trouble, so one of them speaks for all. */
    void warn(Address endpoint, String trouble) {
        long now = shared.clock.getAsLong();
        if (warnedAt == null || now - warnedAt >= BETWEEN_WARNINGS.toNanos()) {
            warnedAt = now;
            LOG.warn("{}: no load from {} over ORCA, so it keeps its weight: {}", service, endpoint, trouble);
        }
    }

    private void subscribe() {
        OrcaStream.Terms present = terms;
        List<Listed> endpoints = listed;
        if (present != null) {
            shared.thread.execute(() -> reconcile(present, endpoints));
        }
    }

    private static Set<Address> addresses(List<Listed> endpoints) {
        return endpoints.stream().map(Listed::address).collect(Collectors.toSet());
    }

    private void reconcile(OrcaStream.Terms next, List<Listed> endpoints) {
        Set<Address> wanted = addresses(endpoints);
        for (Address gone : List.copyOf(Sets.difference(streams.keySet(), wanted))) {
            Objects.requireNonNull(streams.remove(gone)).close();
        }
        int opening = 0;
        for (Address endpoint : wanted) {
            OrcaStream known = streams.get(endpoint);
            if (known == null || !known.terms().equals(next)) {
                streams.computeIfAbsent(endpoint, address -> new OrcaStream(shared, this, address, next))
                        .open(next, STAGGER.multipliedBy(opening++));
            }
        }
    }
}
