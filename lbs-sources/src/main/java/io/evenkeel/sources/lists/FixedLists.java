package io.evenkeel.sources.lists;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Listing;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.EndpointSource;
import io.evenkeel.sources.SourceSubscription;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The endpoints that a service file lists, with their host names kept resolved. */
public final class FixedLists implements EndpointSource {
    private static final Logger LOG = LoggerFactory.getLogger(FixedLists.class);

    /** The JVM caches answers for 30 s and failures for 10 s, so most of these cost nothing. */
    public static final Duration REFRESH = Duration.ofSeconds(5);

    /** How long DNS must say that a name does not exist before its addresses go, since others may be given them. */
    static final Duration DENIAL_TIME = Duration.ofMinutes(1);

    /** The same while no other name of the list resolves, since it may then be the resolver that is wrong. */
    static final Duration LAST_DENIAL_TIME = Duration.ofHours(1);

    @FunctionalInterface
    public interface HostResolver {
        /** Empty if the name does not exist. It throws if that is not known. */
        List<InetAddress> resolve(String host) throws UnknownHostException;
    }

    private final HostResolver resolver;
    private final Duration refresh;
    private final LongSupplier clock;
    private final ScheduledExecutorService lookups;
    private final Counter failures;

    /** {@code clock} gives monotonic nanoseconds. */
    public FixedLists(
            HostResolver resolver,
            Duration refresh,
            LongSupplier clock,
            ScheduledExecutorService lookups,
            MeterRegistry meters) {
        this.resolver = resolver;
        this.refresh = refresh;
        this.clock = clock;
        this.lookups = lookups;
        this.failures = meters.counter("evenkeel.dns.failures");
    }

    @Override
    public SourceSubscription follow(
            String service, Discovery discovery, List<Endpoint> published, ListListener listener) {
        if (!(discovery instanceof Discovery.Fixed fixed)) {
            return SourceSubscription.NONE;
        }
        Lookup lookup = new Lookup(service, fixed.endpoints(), published, listener);
        if (fixed.endpoints().stream()
                .allMatch(listing -> listing.address().literal().isPresent())) {
            lookup.run();
            return SourceSubscription.NONE;
        }
        Future<?> task = lookups.scheduleWithFixedDelay(lookup, 0, refresh.toNanos(), TimeUnit.NANOSECONDS);
        return () -> task.cancel(false);
    }

    /** One service's list. Its runs never overlap. */
    private final class Lookup implements Runnable {
        private final String service;
        private final List<Listing> listings;
        private final ListListener listener;
        private final long names;
        private final Map<Listing, List<Address>> lastResolved = new HashMap<>();
        private final Set<Listing> failing = new HashSet<>();
        private final Map<Listing, Long> deniedSince = new HashMap<>();

        /** Some address has gone with its name, so an empty list is known to be empty. */
        private boolean lostAddresses;

        private @Nullable List<DiscoveredEndpoint> told;

        Lookup(String service, List<Listing> listings, List<Endpoint> published, ListListener listener) {
            this.service = service;
            this.listings = listings;
            this.listener = listener;
            names = listings.stream()
                    .filter(listing -> listing.address().literal().isEmpty())
                    .distinct()
                    .count();
            // A new owner whose DNS is down must not drop what the last owner had resolved.
            Map<String, List<Address>> byName = new HashMap<>();
            for (Endpoint endpoint : published) {
                byName.computeIfAbsent(
                                endpoint.hostname() + ":" + endpoint.address().port(), name -> new ArrayList<>())
                        .add(endpoint.address());
            }
            listings.forEach(listing -> lastResolved.put(
                    listing, byName.getOrDefault(listing.address().toString(), List.of())));
        }

        @Override
        public void run() {
            List<DiscoveredEndpoint> found = new ArrayList<>();
            for (Listing listing : listings) {
                List<Address> literal = listing.address().literal().stream().toList();
                String hostname = literal.isEmpty() ? listing.address().host() : "";
                for (Address address : literal.isEmpty() ? resolve(listing) : literal) {
                    found.add(new DiscoveredEndpoint(
                            address, hostname, listing.zone(), listing.labels(), listing.weight()));
                }
            }
            boolean unknown = found.isEmpty() && !listings.isEmpty() && !lostAddresses;
            if (!unknown && !found.equals(told)) {
                told = found;
                listener.listed(found);
            }
        }

        private List<Address> resolve(Listing listing) {
            try {
                List<InetAddress> all = resolver.resolve(listing.address().host());
                if (all.isEmpty()) {
                    deny(listing);
                    return lastResolved.getOrDefault(listing, List.of());
                }
                // A dual-stack host would otherwise count twice.
                boolean hasV4 = all.stream().anyMatch(Inet4Address.class::isInstance);
                lastResolved.put(
                        listing,
                        all.stream()
                                .filter(ip -> !hasV4 || ip instanceof Inet4Address)
                                .map(ip -> Address.of(ip, listing.address().port()))
                                .sorted()
                                .toList());
                failing.remove(listing);
                deniedSince.remove(listing);
            } catch (UnknownHostException | InvalidValueException e) {
                fail(listing, e.getMessage());
            }
            return lastResolved.getOrDefault(listing, List.of());
        }

        private void deny(Listing listing) {
            fail(listing, "there is no such name");
            long now = clock.getAsLong();
            long denied = now - deniedSince.computeIfAbsent(listing, same -> now);
            Duration patience = failing.size() < names ? DENIAL_TIME : LAST_DENIAL_TIME;
            if (denied >= patience.toNanos()
                    && !lastResolved.getOrDefault(listing, List.of()).isEmpty()) {
                LOG.warn("{}: {} no longer exists, so its addresses are removed", service, listing.address());
                lastResolved.remove(listing);
                lostAddresses = true;
            }
        }

        private void fail(Listing listing, @Nullable String reason) {
            failures.increment();
            if (failing.add(listing)) {
                LOG.warn(
                        "{}: cannot resolve {} ({}); its last addresses stand for now",
                        service,
                        listing.address(),
                        reason);
            }
        }
    }
}
