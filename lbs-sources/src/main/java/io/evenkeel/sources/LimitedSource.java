package io.evenkeel.sources;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.memory.FleetRoom;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Leaves out of a source's lists the new endpoints that the heap has no room for, and adds them once it has. A list may always
 * be as long as it was, so a deploy goes through at the limit.
 */
public record LimitedSource(EndpointSource source, FleetRoom room, ScheduledExecutorService timer)
        implements EndpointSource {
    private static final Logger LOG = LoggerFactory.getLogger(LimitedSource.class);
    private static final Duration RETRY = Duration.ofSeconds(5);

    @Override
    public SourceSubscription follow(
            String service, Discovery discovery, List<Endpoint> published, ListListener listener) {
        Limiter limiter = new Limiter(service, published, listener);
        SourceSubscription subscription = source.follow(service, discovery, published, limiter);
        return () -> {
            limiter.closed = true;
            subscription.close();
        };
    }

    /** Its monitor keeps the lists in order. Closing does not take it, since the listener may be waiting for the closer. */
    private final class Limiter implements ListListener {
        private final String service;
        private final ListListener listener;
        private volatile boolean closed;
        private List<Address> told;

        /** The source's last list if some of it was left out, and otherwise empty. */
        private List<DiscoveredEndpoint> waiting = List.of();

        private boolean retryDue;

        Limiter(String service, List<Endpoint> published, ListListener listener) {
            this.service = service;
            this.listener = listener;
            told = Lists.transform(published, Endpoint::address);
        }

        @Override
        public synchronized void listed(List<DiscoveredEndpoint> all) {
            tell(all, fit(all));
        }

        @Override
        public synchronized void missing() {
            waiting = List.of();
            listener.missing();
        }

        @Override
        public void deleted(Address address, int instance) {
            listener.deleted(address, instance);
        }

        @Override
        public boolean needsLabels() {
            return listener.needsLabels();
        }

        private List<DiscoveredEndpoint> fit(List<DiscoveredEndpoint> all) {
            if (all.size() <= told.size()) {
                return all;
            }
            Set<Address> kept = new HashSet<>(told);
            List<DiscoveredEndpoint> fresh = all.stream()
                    .filter(endpoint -> !kept.contains(endpoint.address()))
                    .toList();
            int replacing = Math.max(0, told.size() - (all.size() - fresh.size()));
            int admitted = replacing
                    + room.admitListed(service, fresh.subList(replacing, fresh.size()))
                            .size();
            fresh.subList(0, admitted).forEach(endpoint -> kept.add(endpoint.address()));
            return admitted == fresh.size()
                    ? all
                    : all.stream()
                            .filter(endpoint -> kept.contains(endpoint.address()))
                            .toList();
        }

        private void tell(List<DiscoveredEndpoint> all, List<DiscoveredEndpoint> fitting) {
            boolean cut = fitting.size() < all.size();
            if (cut && waiting.isEmpty()) {
                LOG.warn(
                        "{}: {} of its {} endpoints get no traffic, since this worker's heap is full; remove unused"
                                + " services, or raise -Xmx",
                        service,
                        all.size() - fitting.size(),
                        all.size());
            } else if (!cut && !waiting.isEmpty()) {
                LOG.info("{}: there is room for all of its endpoints again", service);
            }
            waiting = cut ? all : List.of();
            told = Lists.transform(fitting, DiscoveredEndpoint::address);
            // A service that has endpoints is never said to have none.
            if (!cut || !fitting.isEmpty()) {
                listener.listed(fitting);
            }
            retryLater();
        }

        private void retryLater() {
            if (!waiting.isEmpty() && !retryDue) {
                retryDue = true;
                var unused = timer.schedule(this::retry, RETRY.toNanos(), TimeUnit.NANOSECONDS);
            }
        }

        private synchronized void retry() {
            retryDue = false;
            if (!closed) {
                List<DiscoveredEndpoint> fitting = fit(waiting);
                if (fitting.size() > told.size()) {
                    tell(waiting, fitting);
                }
                retryLater();
            }
        }
    }
}
