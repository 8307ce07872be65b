package io.evenkeel.sources.kubelet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.sources.kubelet.CpuReader.CpuRate;
import io.evenkeel.sources.kubelet.CpuReader.CpuTime;
import io.evenkeel.sources.kubelet.CpuReader.PodName;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import io.evenkeel.sources.pods.FakePods;
import io.evenkeel.sources.pods.PodSpec;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KubeletSourceTest {
    private static final PodName POD = new PodName("shop", "pod-0");
    private final ReadFailure selfSigned = new ReadFailure("it is self-signed", "sign it");

    private final FakePods pods = new FakePods();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Map<PodName, CpuTime> times = new HashMap<>();
    private final Map<PodName, CpuRate> rates = new HashMap<>();
    private final Map<String, ReadFailure> failures = new HashMap<>();
    private final List<String> reads = new ArrayList<>();
    private final List<Measurement> measured = new ArrayList<>();
    private Executor kubeletReads = Runnable::run;

    private final CpuReader reader = new CpuReader() {
        @Override
        public Kubelet kubelet(String node) {
            return () -> read(node, times);
        }

        @Override
        public Map<PodName, CpuRate> metricsApi(String namespace) throws IOException {
            return read(namespace, rates);
        }
    };

    private KubeletSource source = source(true);

    @Test
    void eachSampleCountsOnceAndOneThatSpansARestartOrAnOutageNever() {
        pods.specs.put("pod-0", pod("node", 2, 1));
        subscribe("cart.shop", 1);

        for (CpuTime sample : List.of(
                new CpuTime(100, 0),
                new CpuTime(100, 0),
                new CpuTime(110, 10_000),
                new CpuTime(110, 10_000),
                new CpuTime(3, 25_000),
                new CpuTime(13, 45_000),
                new CpuTime(500, 400_000),
                new CpuTime(501, 20_000),
                new CpuTime(521, 30_000))) {
            times.put(POD, sample);
            tick(1);
        }

        assertThat(cpu()).containsExactly(0.5, 0.25, 1.0);
        assertThat(measured).allMatch(measurement -> measurement.observer() == Measurement.Observer.HOST);
    }

    @Test
    void aNodeIsReadOnceForAllServicesAndNoLongerThanAnyNeedsIt() {
        pods.specs.putAll(Map.of("pod-0", pod("a", 1, 1), "pod-1", pod("a", 1, 1), "pod-2", pod("b", 1, 1)));
        LoadSubscription cart = subscribe("cart.shop", 3);
        LoadSubscription till = subscribe("till.shop", 2);
        source.subscribe("plain", measured::add).update(ServiceConfig.defaults("plain"), FakePods.listed(3));
        tick(1);
        assertThat(reads).containsExactlyInAnyOrder("a", "b");
        assertThat(status(cart).detail())
                .isEqualTo("the CPU of 3 pods from the kubelets, as a fraction of each pod's limit");

        reads.clear();
        cart.close();
        tick(1);
        till.close();
        tick(1);
        assertThat(reads).containsExactly("a");
    }

    @ParameterizedTest
    @CsvSource({
        "2, 1, 4, 1, 0.5, 0.25", // both have limits
        "2, 1, 0, 0.5, 1, 2", // one has only a request
        "2, 0.5, 0, 0, 2, 2", // one has neither
        "0, 0, 0, 0, 1, 1", // both have neither
        "0, 0.001, 0, 0.25, 10, 4" // one has a token request
    })
    void allPodsOfAServiceAreMeasuredAgainstTheSameThing(
            double limit, double request, double otherLimit, double otherRequest, double cpu, double otherCpu) {
        pods.specs.putAll(Map.of("pod-0", pod("node", limit, request), "pod-1", pod("node", otherLimit, otherRequest)));
        subscribe("cart.shop", 2);
        for (int second : List.of(10, 20)) {
            Stream.of(POD, new PodName("shop", "pod-1"))
                    .forEach(pod -> times.put(pod, new CpuTime(second, 1000L * second)));
            tick(1);
        }
        measured.sort(Comparator.comparing(Measurement::address));
        assertThat(cpu()).containsExactly(cpu, otherCpu);
    }

    @Test
    void aNewPodOfTheSameNameDoesNotCarryOnItsPredecessorsCounter() {
        pods.specs.put("pod-0", pod("node", 1, 1));
        LoadSubscription cart = subscribe("cart.shop", 1);
        times.put(POD, new CpuTime(1, 0));
        tick(1);
        cart.update(optedIn("cart.shop"), List.of(FakePods.endpoint(0, "second")));
        pods.pause();
        times.put(POD, new CpuTime(9, 10_000));
        tick(1);
        assertThat(measured).isEmpty();
    }

    @Test
    void theMetricsApiStandsInForAKubeletThatFailsAndNoSpanCountsTwice() {
        pods.specs.put("pod-0", pod("node", 1, 1));
        LoadSubscription cart = subscribe("cart.shop", 1);
        times.put(POD, new CpuTime(1, 500));
        tick(1);
        times.put(POD, new CpuTime(6, 10_500));
        tick(1);

        failures.put("node", selfSigned);
        rates.put(POD, new CpuRate(0.5, 10_000));
        tick(4);
        rates.put(POD, new CpuRate(0.75, 25_000));
        tick(96);
        assertThat(cpu()).containsExactly(0.5, 0.75);
        assertThat(status(cart).detail()).contains("metrics API, since it is self-signed");
        assertThat(status(cart).remedy()).isEqualTo("sign it");
        assertThat(reads.stream().filter("node"::equals)).hasSizeLessThan(12);

        failures.clear();
        tick(RepeatedRead.MAX_PAUSE + 1);
        reads.clear();
        tick(4);
        assertThat(reads).containsOnly("node");
        assertThat(status(cart).remedy()).isEmpty();
    }

    @Test
    void withNeitherNothingIsMeasuredAndBothRemediesAreNamed() {
        pods.specs.put("pod-0", pod("node", 1, 1));
        failures.putAll(Map.of("node", selfSigned, "shop", new ReadFailure("there is none", "install one")));
        LoadSubscription cart = subscribe("cart.shop", 1);
        tick(3);

        assertThat(status(cart))
                .isEqualTo(new SourceStatus(
                        "kubernetes",
                        "no CPU for 1 of 1 pod, since it is self-signed, and there is none",
                        "sign it; or install one"));
        assertThat(meters.get("evenkeel.kubernetes.pods.unmeasured").gauge().value())
                .isEqualTo(1);
        assertThat(meters.counter("evenkeel.kubernetes.cpu.reads", "from", "kubelet", "result", "failed")
                        .count())
                .isPositive();
    }

    @Test
    void aKubeletThatKeepsItsReadWaitingIsNotAskedAgainAndHoldsNothingUp() {
        List<Runnable> waiting = new ArrayList<>();
        kubeletReads = waiting::add;
        pods.specs.put("pod-0", pod("node", 1, 1));
        rates.put(POD, new CpuRate(0.5, 0));
        subscribe("cart.shop", 1);
        tick(RepeatedRead.OVERDUE + 1);

        assertThat(waiting).hasSize(1);
        assertThat(cpu()).containsExactly(0.5);
    }

    @Test
    void toldToReadOnlyTheMetricsApiItAsksNoKubeletAndHasNoComplaint() {
        source = source(false);
        pods.specs.put("pod-0", pod("node", 1, 1));
        LoadSubscription cart = subscribe("cart.shop", 1);
        tick(4);
        assertThat(reads).containsExactly("shop", "shop");
        assertThat(status(cart).remedy()).isEmpty();
    }

    @Test
    void withoutTheRightToPodsThatIsTheRemedy() {
        pods.failure = ReadFailure.forbidden("list pods");
        LoadSubscription cart = subscribe("cart.shop", 1);
        tick(1);
        assertThat(status(cart).remedy()).startsWith("grant `list pods`");
    }

    @Test
    void aPageGivesEachPodsOwnCounterAndAKubeletWithNoFiguresHasFailed() throws IOException {
        assertThat(page("""
                container_cpu_usage_seconds_total{container="app",namespace="shop",pod="pod-0"} 7 1700000000001
                pod_cpu_usage_seconds_total{namespace="shop",pod="pod-0"} 1.25e+06 1700000000002
                pod_cpu_usage_seconds_total{namespace="shop",pod="unknown"} 0 1700000000003
                resource_scrape_error 0
                """)).containsExactly(entry(POD, new CpuTime(1_250_000, 1_700_000_000_002L)));
        assertThatThrownBy(() -> page("resource_scrape_error 1\n")).hasMessageContaining("no figures");
    }

    @Test
    void aPageWithTooManyPodsIsRefused() {
        String lines = IntStream.rangeClosed(0, ResourcePage.MAX_PODS)
                .mapToObj(pod -> "pod_cpu_usage_seconds_total{namespace=\"shop\",pod=\"" + pod + "\"} 1 1\n")
                .collect(Collectors.joining());
        assertThatThrownBy(() -> page(lines)).hasMessageContaining("more than 10000 pods");
    }

    private static Map<PodName, CpuTime> page(String text) throws IOException {
        return ResourcePage.read(new ByteArrayInputStream(text.getBytes(UTF_8)));
    }

    private KubeletSource source(boolean asksKubelets) {
        return new KubeletSource(
                reader,
                asksKubelets,
                pods.directory,
                pods.thread,
                task -> kubeletReads.execute(task),
                Runnable::run,
                meters);
    }

    private <T> Map<PodName, T> read(String place, Map<PodName, T> samples) throws ReadFailure {
        reads.add(place);
        if (failures.containsKey(place)) {
            throw failures.get(place);
        }
        return Map.copyOf(samples);
    }

    private LoadSubscription subscribe(String service, int size) {
        LoadSubscription subscription = source.subscribe(service, measured::add);
        subscription.update(optedIn(service), FakePods.listed(size));
        pods.pause();
        return subscription;
    }

    private void tick(int count) {
        for (int i = 0; i < count; i++) {
            source.tick();
            pods.settle();
        }
    }

    private List<Double> cpu() {
        return measured.stream().map(measurement -> measurement.load().cpu()).toList();
    }

    private static SourceStatus status(LoadSubscription subscription) {
        return subscription.status().orElseThrow();
    }

    private static ServiceConfig optedIn(String service) {
        return ServiceConfig.defaults(service).withDiscovery(new Discovery.OptedIn());
    }

    private static PodSpec pod(String node, double limit, double request) {
        return new PodSpec(node, limit, request, Set.of());
    }
}
