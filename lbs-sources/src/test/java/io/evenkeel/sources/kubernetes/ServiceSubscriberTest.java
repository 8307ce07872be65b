package io.evenkeel.sources.kubernetes;

import static io.evenkeel.sources.kubernetes.Slice.EndpointCondition.LEAVING;
import static io.evenkeel.sources.kubernetes.Slice.EndpointCondition.READY;
import static io.evenkeel.sources.kubernetes.Slice.EndpointCondition.UNREADY;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.EndpointSource.ListListener;
import io.evenkeel.sources.kubernetes.ServiceFacts.Port;
import io.evenkeel.sources.kubernetes.Slice.EndpointCondition;
import io.evenkeel.sources.kubernetes.Slice.SliceEntry;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

final class ServiceSubscriberTest {
    private static final ObjectKey CART = new ObjectKey("shop", "cart");
    private static final Port GRPC = new Port("grpc", 80);

    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<List<DiscoveredEndpoint>> told = new ArrayList<>();
    private final SortedMap<String, Slice> slices = new TreeMap<>();
    private final Map<String, PodFacts> pods = new HashMap<>();
    private ServiceFacts service = serviceWith(GRPC);
    private ServiceSubscriber subscriber = subscriber(List.of());
    private long now;

    @Test
    void anAddressThatVanishesInGoodHealthLingersWhileItCouldBeMoving() {
        pods.put("pod-1", pod(Map.of()));
        put("a", entry(1, READY), entry(2, READY));
        put("b");
        OptionalLong review = put("a", entry(2, READY));
        assertThat(review).hasValue(EndpointChooser.LINGER.toNanos());

        now = review.getAsLong() - 1;
        update();
        assertThat(addresses()).containsExactly("10.0.0.1:8080", "10.0.0.2:8080");
        now++;
        assertThat(update()).isEmpty();
        assertThat(addresses()).containsExactly("10.0.0.2:8080");
    }

    @Test
    void aNewPodOfTheSameNameAndAddressIsAChangedListing() {
        put("a", entry(1, READY));
        put("a", new SliceEntry("10.0.0.1", "pod-1", true, "uid-9", "node-1", "a", READY));

        Address address = Address.parse("10.0.0.1:8080");
        assertThat(told)
                .containsExactly(
                        List.of(new DiscoveredEndpoint(
                                address, "pod-1", "a", Map.of(), 1, "node-1", "uid-1", Map.of("grpc", 8080), 0)),
                        List.of(new DiscoveredEndpoint(
                                address, "pod-1", "a", Map.of(), 1, "node-1", "uid-9", Map.of("grpc", 8080), 0)));
    }

    @Test
    void itLingersOnlyBrieflyIfItsPodIsGoneOrThereIsNoOtherSlice() {
        pods.put("pod-1", pod(Map.of()));
        put("a", entry(1, READY), entry(2, READY));
        assertThat(put("a", entry(2, READY))).hasValue(EndpointChooser.BRIEF_LINGER.toNanos());
        now = EndpointChooser.BRIEF_LINGER.toNanos();
        update();

        put("b");
        assertThat(put("a")).hasValue(now + EndpointChooser.BRIEF_LINGER.toNanos());
    }

    @Test
    void aSliceThatIsDeletedAndMadeAgainLeavesNoGap() {
        pods.put("pod-1", pod(Map.of()));
        put("a", entry(1, READY));
        slices.clear();
        update();
        now += 1_200_000_000;
        update();
        put("b", entry(1, READY));
        assertThat(told).hasSize(1);
    }

    @Test
    void anEndpointThatIsMarkedOrGetsAnotherPortGoesAtOnce() {
        put("a", entry(1, READY), entry(2, READY), entry(3, READY));
        put("a", entry(1, READY), entry(2, LEAVING), entry(3, UNREADY));
        assertThat(addresses()).containsExactly("10.0.0.1:8080");

        slices.put("a", new Slice(CART, false, Map.of("grpc", 9090), List.of(entry(1, READY))));
        update();
        assertThat(addresses()).containsExactly("10.0.0.1:9090");
    }

    @Test
    void endpointsWithoutPodsAreTakenFromOneFamily() {
        slices.put("six", new Slice(CART, true, Map.of("grpc", 8080), List.of(podless("fd00:0::1"))));
        update();
        assertThat(addresses()).containsExactly("[fd00::1]:8080");
        put("four", podless("10.0.0.1"), podless("239.0.0.1"));
        assertThat(addresses()).containsExactly("10.0.0.1:8080");

        service = new ServiceFacts(List.of(GRPC), true, false, "", "");
        update();
        assertThat(addresses()).containsExactly("[fd00::1]:8080");
    }

    @Test
    void aServiceThatWasNeverThereLeavesTheListAloneButOneThatIsDeletedEmptiesIt() {
        service = null;
        update();
        update();
        assertThat(told).isEmpty();
        assertThat(meters.counter(KubernetesSource.UNRESOLVED).count()).isEqualTo(1);

        service = serviceWith(GRPC);
        put("a", entry(1, READY));
        service = null;
        update();
        assertThat(told).hasSize(2);
        assertThat(addresses()).isEmpty();
    }

    @Test
    void aPodIsCalledDeletedOnlyWhenItHasLeftEverySliceAndTheApiServerLacksIt() {
        List<Address> deleted = new ArrayList<>();
        ListListener listener = new ListListener() {
            @Override
            public void listed(List<DiscoveredEndpoint> endpoints) {}

            @Override
            public void deleted(Address address, int instance) {
                deleted.add(address);
            }
        };
        subscriber = new ServiceSubscriber(
                "cart", new Discovery.Kubernetes("shop", "cart", ""), List.of(), listener, meters);
        put("a", entry(1, READY), entry(2, READY));

        put("a", entry(1, UNREADY), entry(2, READY));
        subscriber.tellDeleted(slices.values(), pod -> false);
        put("a", entry(2, READY));
        subscriber.tellDeleted(slices.values(), pod -> true);
        assertThat(deleted).isEmpty();
        assertThat(subscriber.lists("pod-1")).isTrue();

        subscriber.tellDeleted(slices.values(), pod -> false);
        assertThat(deleted).containsExactly(Address.parse("10.0.0.1:8080"));
        assertThat(subscriber.lists("pod-1")).isFalse();
    }

    @Test
    void aSecondPortDoesNotFreezeTheListAndARenamedOneDoesNotEmptyIt() {
        put("a", entry(1, READY));
        service = serviceWith(new Port("metrics", 81), GRPC);
        put("b", entry(2, READY));
        assertThat(addresses()).hasSize(2);

        service = serviceWith(new Port("renamed", 80));
        update();
        now += EndpointChooser.LINGER.toNanos();
        update();
        assertThat(addresses()).hasSize(2);
        assertThat(meters.counter(KubernetesSource.UNRESOLVED).count()).isEqualTo(2);
    }

    @Test
    void aSecondPortDoesNotFreezeTheNextOwnersListEither() {
        subscriber = subscriber(List.of(Endpoint.active(Address.parse("10.0.0.1:8080"), 1)));
        service = serviceWith(new Port("metrics", 81), GRPC);

        put("a", entry(1, READY), entry(2, READY));

        assertThat(addresses()).containsExactly("10.0.0.1:8080", "10.0.0.2:8080");
    }

    @Test
    void knownLabelsStandInForAPodThatCannotBeSeen() {
        subscriber = subscriber(List.of(new Endpoint(
                Address.parse("10.0.0.1:8080"),
                "pod-1",
                "",
                Map.of("shard", "1"),
                1,
                Endpoint.State.ACTIVE,
                Map.of(),
                1)));
        put("a", entry(1, READY));
        pods.put("pod-1", pod(Map.of("shard", "2")));
        update();
        pods.clear();
        update();
        assertThat(told).map(list -> list.get(0).labels().get("shard")).containsExactly("1", "2");
    }

    @Test
    void underASplitANewPodWaitsForItsLabelsButNotForEverAndNeverAsTheOnlyOne() {
        ListListener split = new ListListener() {
            @Override
            public void listed(List<DiscoveredEndpoint> endpoints) {
                told.add(endpoints);
            }

            @Override
            public boolean needsLabels() {
                return true;
            }
        };
        subscriber =
                new ServiceSubscriber("cart", new Discovery.Kubernetes("shop", "cart", ""), List.of(), split, meters);
        put("a", entry(1, READY));
        OptionalLong review = put("a", entry(1, READY), entry(2, READY), entry(3, READY));
        assertThat(addresses()).containsExactly("10.0.0.1:8080");
        assertThat(review).hasValue(UnlabelledPods.WAIT.toNanos());
        assertThat(subscriber.lists("pod-2")).isTrue();

        now++;
        pods.put("pod-2", pod(Map.of("version", "v2")));
        assertThat(update()).isEqualTo(review);
        assertThat(told.get(1)).map(DiscoveredEndpoint::labels).containsExactly(Map.of(), Map.of("version", "v2"));

        now = review.getAsLong();
        assertThat(update()).isEmpty();
        update();
        assertThat(addresses()).hasSize(3);
    }

    @Test
    void labelsAreBoundedKeepingThoseWithoutAPrefixAndCanBeChosen() {
        Map<String, String> many = new HashMap<>(Map.of("shard", "3"));
        IntStream.range(0, 100).forEach(i -> many.put("a.example/" + i, "x"));
        pods.put("pod-1", pod(many));
        put("a", entry(1, READY));
        update();
        assertThat(told.get(0).get(0).labels()).hasSize(PodFacts.MAX_LABELS).containsKey("shard");
        assertThat(meters.counter("evenkeel.kubernetes.labels.truncated").count())
                .isEqualTo(1);

        assertThat(PodFacts.of(new ObjectMetaBuilder().withLabels(many).build(), Set.of("shard")))
                .isEqualTo(new PodFacts(Map.of("shard", "3"), false, false));
    }

    @Property(seed = "6", tries = 100)
    void howeverReadyPodsMoveBetweenSlicesTheListIsToldOnce(@ForAll long seed) {
        ServiceSubscriberTest rig = new ServiceSubscriberTest();
        Random random = new Random(seed);
        List<List<SliceEntry>> homes = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (int pod = 1; pod <= 8; pod++) {
            rig.pods.put("pod-" + pod, pod(Map.of()));
            homes.get(random.nextInt(3)).add(entry(pod, READY));
        }
        IntStream.range(0, 3).forEach(home -> rig.slices.put("s" + home, slice(homes.get(home))));
        rig.update();
        for (int move = 0; move < 20; move++) {
            SliceEntry moving = entry(1 + random.nextInt(8), READY);
            int from = IntStream.range(0, 3)
                    .filter(home -> homes.get(home).remove(moving))
                    .sum();
            int to = random.nextInt(3);
            homes.get(to).add(moving);
            for (int home : random.nextBoolean() ? List.of(from, to) : List.of(to, from)) {
                rig.put("s" + home, homes.get(home).toArray(SliceEntry[]::new));
                rig.now += random.nextInt(1_000_000_000);
                rig.update();
            }
        }
        assertThat(rig.told).hasSize(1);
        assertThat(rig.addresses()).hasSize(8).doesNotHaveDuplicates();
    }

    private ServiceSubscriber subscriber(List<Endpoint> published) {
        return new ServiceSubscriber(
                "cart", new Discovery.Kubernetes("shop", "cart", ""), published, told::add, meters);
    }

    private OptionalLong put(String slice, SliceEntry... entries) {
        slices.put(slice, slice(List.of(entries)));
        return update();
    }

    private OptionalLong update() {
        return subscriber.update(service, slices, pods::get, now);
    }

    private List<String> addresses() {
        return told.get(told.size() - 1).stream()
                .map(listed -> listed.address().toString())
                .toList();
    }

    private static ServiceFacts serviceWith(Port... ports) {
        return new ServiceFacts(List.of(ports), false, false, "", "");
    }

    private static Slice slice(List<SliceEntry> entries) {
        return new Slice(CART, false, Map.of("grpc", 8080), List.copyOf(entries));
    }

    private static SliceEntry entry(int pod, EndpointCondition condition) {
        return new SliceEntry("10.0.0." + pod, "pod-" + pod, true, "uid-" + pod, "node-1", "a", condition);
    }

    private static SliceEntry podless(String ip) {
        return new SliceEntry(ip, "", false, "", "", "", READY);
    }

    private static PodFacts pod(Map<String, String> labels) {
        return PodFacts.of(new ObjectMetaBuilder().withLabels(labels).build(), Set.of());
    }
}
