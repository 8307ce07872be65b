package io.evenkeel.sources.lists;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.SourceSubscription;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

final class FixedListsTest {
    private final Map<String, List<String>> dns = new HashMap<>();
    private final List<List<DiscoveredEndpoint>> told = new ArrayList<>();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final ByHand lookups = new ByHand();
    private long now;
    private final FixedLists lists = new FixedLists(this::resolve, FixedLists.REFRESH, () -> now, lookups, meters);

    @AfterEach
    void stop() {
        lookups.shutdownNow();
    }

    @Test
    void aListOfLiteralsIsToldAtOnceAndNeverLookedUp() {
        follow(List.of(), "10.0.0.1:80", "[fd00::1]:80");
        assertThat(addresses()).containsExactly("10.0.0.1:80", "[fd00::1]:80");
        assertThat(lookups.tasks).isEmpty();
    }

    @Test
    void anEmptyListIsToldAsEmpty() {
        follow(List.of());
        assertThat(told).containsExactly(List.of());
    }

    @Test
    void aNameStandsForEveryAddressEachWithTheListingsSettings() {
        dns.put("web", List.of("10.0.0.2", "10.0.0.1"));
        follow(List.of(), "web:80");
        lookups.tick();
        assertThat(told)
                .containsExactly(Stream.of("10.0.0.1:80", "10.0.0.2:80")
                        .map(address ->
                                new DiscoveredEndpoint(Address.parse(address), "web", "a", Map.of("shard", "1"), 2))
                        .toList());
    }

    @Test
    void aChangedAnswerIsToldAndAShuffledOneIsNot() {
        dns.put("web", List.of("10.0.0.1", "10.0.0.2"));
        follow(List.of(), "web:80");
        lookups.tick();
        dns.put("web", List.of("10.0.0.2", "10.0.0.1"));
        lookups.tick();
        assertThat(told).hasSize(1);

        dns.put("web", List.of("10.0.0.3", "10.0.0.2"));
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.2:80", "10.0.0.3:80");
    }

    @Test
    void aDualStackHostCountsOnce() {
        dns.put("both", List.of("fd00::1", "10.0.0.1"));
        dns.put("six", List.of("fd00::2"));
        follow(List.of(), "both:80", "six:80");
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.1:80", "[fd00::2]:80");
    }

    @Test
    void aNameThatFailsKeepsItsAddressesWhileTheOthersMoveOn() {
        dns.put("web", List.of("10.0.0.1"));
        dns.put("db", List.of("10.0.1.1"));
        follow(List.of(), "web:80", "db:80");
        lookups.tick();

        dns.remove("web");
        dns.put("db", List.of("10.0.1.2"));
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.1:80", "10.0.1.2:80");
        // What a resolver that blocks a name answers.
        dns.put("web", List.of("0.0.0.0"));
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.1:80", "10.0.1.2:80");
        assertThat(meters.counter("evenkeel.dns.failures").count()).isEqualTo(2);

        dns.put("web", List.of("10.0.0.9"));
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.9:80", "10.0.1.2:80");
    }

    @Test
    void namesThatHaveNeverResolvedAreNotToldAsAnEmptyList() {
        follow(List.of(), "web:80");
        lookups.tick();
        assertThat(told).isEmpty();

        dns.put("web", List.of("10.0.0.1"));
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.1:80");
    }

    @Test
    void aNewOwnerWithoutDnsKeepsWhatTheLastOnePublished() {
        follow(
                List.of(
                        published("10.0.0.1:80", "web"),
                        published("10.0.0.1:81", "web"),
                        published("10.0.0.7:80", "unlisted")),
                "web:80",
                "10.0.0.5:80");
        lookups.tick();
        assertThat(addresses()).containsExactly("10.0.0.1:80", "10.0.0.5:80");
    }

    @Test
    void nothingIsLookedUpAfterTheSubscriptionIsClosed() {
        dns.put("web", List.of("10.0.0.1"));
        follow(List.of(), "web:80").close();
        lookups.tick();
        assertThat(told).isEmpty();
    }

    @Test
    void aNameThatNoLongerExistsLosesItsAddressesButNotThroughAnOutage() {
        dns.put("web", List.of("10.0.0.1"));
        dns.put("db", List.of("10.0.1.1"));
        follow(List.of(), "web:80", "db:80");
        lookups.tick();

        dns.remove("web");
        pass(Duration.ofDays(1));
        dns.put("web", List.of());
        pass(FixedLists.DENIAL_TIME.dividedBy(2));
        assertThat(told).hasSize(1);

        pass(FixedLists.DENIAL_TIME.dividedBy(2));
        assertThat(addresses()).containsExactly("10.0.1.1:80");
    }

    @Test
    void whenEveryNameIsDeniedTheirAddressesStandFarLonger() {
        dns.put("web", List.of());
        follow(List.of(published("10.0.0.1:80", "web")), "web:80");

        pass(FixedLists.LAST_DENIAL_TIME.dividedBy(2));
        assertThat(addresses()).containsExactly("10.0.0.1:80");

        pass(FixedLists.LAST_DENIAL_TIME.dividedBy(2));
        assertThat(addresses()).isEmpty();
    }

    @Test
    void aMisspeltNameNeverEmptiesAService() {
        dns.put("wbe", List.of());
        follow(List.of(published("10.0.0.1:80", "web")), "wbe:80");

        pass(Duration.ofDays(1));

        assertThat(told).isEmpty();
    }

    private void pass(Duration time) {
        lookups.tick();
        now += time.toNanos();
        lookups.tick();
    }

    private SourceSubscription follow(List<Endpoint> published, String... addresses) {
        List<Listing> listings = Stream.of(addresses)
                .map(address -> new Listing(HostPort.parse("address", address), "a", 2, Map.of("shard", "1")))
                .toList();
        return lists.follow("cart", new Discovery.Fixed(listings), published, told::add);
    }

    private List<InetAddress> resolve(String host) throws UnknownHostException {
        if (!dns.containsKey(host)) {
            throw new UnknownHostException(host);
        }
        return dns.get(host).stream().map(InetAddresses::forString).toList();
    }

    private List<String> addresses() {
        return told.get(told.size() - 1).stream()
                .map(listed -> listed.address().toString())
                .toList();
    }

    private static Endpoint published(String address, String hostname) {
        return new Endpoint(Address.parse(address), hostname, "", Map.of(), 1, Endpoint.State.ACTIVE, Map.of(), 1);
    }

    /** Runs its periodic tasks only when the test says so. */
    private static final class ByHand extends ScheduledThreadPoolExecutor {
        final Map<ScheduledFuture<?>, Runnable> tasks = new HashMap<>();

        ByHand() {
            super(1);
        }

        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long first, long delay, TimeUnit unit) {
            ScheduledFuture<?> handle = schedule(() -> {}, 1, TimeUnit.DAYS);
            tasks.put(handle, task);
            return handle;
        }

        void tick() {
            tasks.forEach((handle, task) -> {
                if (!handle.isCancelled()) {
                    task.run();
                }
            });
        }
    }
}
