package io.evenkeel.control;

import static io.evenkeel.control.Rig.listed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.Address;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Report;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.core.control.Strategy;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StrategiesTest {
    private record Custom(String name, Strategy.Weigher newWeigher) implements Strategy {}

    @Test
    void staticPublishesTheListedRatiosExactlyAndAtOnce() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(listed(1, 2), rig.now);
        rig.balance(10, 3, 1);
        rig.balancer.list(listed(1, 2, 3), rig.now);
        rig.refresh();

        rig.balancer.configure(Rig.config(Rig.LISTED, Map.of("static", 100.0)), rig.now);
        rig.balancer.list(listed(1, 2, 3, 4), rig.now);
        rig.refresh();
        assertThat(rig.weights()).containsExactly(4000, 8000, 12_000, 16_000);
    }

    @Test
    void capacityIsRequestsPerUnitOfLoadWithErrorsCountedAsLoad() {
        Rig rig = new Rig(Rig.BY_REPORT, Map.of("capacity", 100.0));
        double[] cpu = {0.5, 0.25, 0.25};
        rig.play(3, 4, i -> i == 3 ? Load.NONE : new Load(cpu[i], null, null, null, 100.0, i == 2 ? 25.0 : 0));

        assertThat(rig.weights()).containsExactly(7500, 15_000, 7500, 10_000);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 30})
    void aBlendIsTheWeightedSumAndPidProposesWhatItWouldAlone(double pid) {
        Rig rig = new Rig(Rig.BY_REPORT, Map.of("pid", pid, "round_robin", 100 - pid));
        rig.balance(300, 1, 3);

        assertThat(rig.row(0).proposals().get("pid")).isCloseTo(5000, withinPercentage(1));
        assertThat(rig.row(0).proposals()).containsEntry("round_robin", 10_000);
        assertThat(rig.weight(0)).isCloseTo((int) (50 * pid + 100 * (100 - pid)), withinPercentage(0.5));
    }

    @Test
    void movingFromNothingToEverythingAndBackGlidesWithoutOvershoot() {
        Rig rig = new Rig(Rig.BY_REPORT, Map.of("pid", 0.0, "round_robin", 100.0));
        rig.balance(100, 1, 3);
        for (double pid : new double[] {100, 0, 100}) {
            int previous = rig.weight(0);
            rig.balancer.configure(Rig.config(Rig.BY_REPORT, Map.of("pid", pid, "round_robin", 100 - pid)), rig.now);
            rig.refresh();
            assertThat(rig.weight(0)).isNotEqualTo(previous);
            for (int round = 0; round < 60; round++) {
                assertThat(rig.weight(0)).isCloseTo(previous, within(1500)).isBetween(4500, 10_000);
                previous = rig.weight(0);
                rig.balance(1, 1, 3);
            }
            assertThat(rig.weight(0)).isCloseTo(pid == 0 ? 10_000 : 5000, withinPercentage(1));
        }
    }

    @Test
    void otherSettingsChangeWithoutLosingWhatWasLearned() {
        Rig rig = new Rig();
        rig.balance(60, 1, 3);
        rig.balancer.configure(Rig.config(Rig.LISTED, Rig.PID, Metric.CPU), rig.now);
        rig.balancer.list(listed(1, 1), rig.now);
        rig.refresh();

        assertThat(rig.weight(0)).isCloseTo(5000, withinPercentage(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"unknown", "throws", "unlinked", "nan", "zero", "meddles"})
    void aStrategyThatIsUnknownOrBrokenLeavesTheWeightsAndSaysSo(String name) {
        Strategies strategies = new Strategies(List.of(
                new Custom("throws", (endpoints, weights) -> {
                    weights[0] = 99;
                    throw new IllegalStateException("oops");
                }),
                new Custom("unlinked", (endpoints, weights) -> {
                    throw new NoClassDefFoundError("Missing");
                }),
                new Custom("nan", (endpoints, weights) -> weights[0] = Double.NaN),
                new Custom("zero", (endpoints, weights) -> weights[1] = 0),
                new Custom("meddles", (endpoints, weights) -> endpoints.clear())));
        Rig rig = new Rig(Rig.config(Rig.BY_REPORT, Rig.PID), strategies, null);
        rig.balance(60, 1, 3);

        rig.balancer.configure(Rig.config(Rig.BY_REPORT, Map.of(name, 100.0)), rig.now);
        rig.balance(20, 3, 1, 1);

        assertThat(rig.weight(1)).isCloseTo(3 * rig.weight(0), withinPercentage(1));
        assertThat(rig.weight(2)).isEqualTo(10_000);
        assertThat(rig.last.faults()).singleElement().asString().startsWith("strategy " + name);
        assertThat(rig.balancer.status(rig.now).holding()).contains(name);
    }

    @Test
    void aStrategyCannotTakeAnothersName() {
        assertThatThrownBy(() -> new Strategies(List.of(new Custom("pid", (endpoints, weights) -> {}))))
                .isInstanceOf(InvalidValueException.class)
                .hasMessageContaining("Custom");
    }

    @Test
    void aStrategyIsLoadedFromAJarOfItsOwn(@TempDir Path folder) throws IOException {
        Path source = Files.writeString(folder.resolve("ByPort.java"), """
                import io.evenkeel.core.control.Strategy;

                public class ByPort implements Strategy {
                    public String name() {
                        return "by_port";
                    }

                    public Weigher newWeigher() {
                        return (endpoints, weights) ->
                                java.util.Arrays.setAll(weights, i -> endpoints.get(i).address().port());
                    }
                }
                """);
        Path classes = folder.resolve("classes");
        Path jar = folder.resolve("by-port.jar");
        Files.writeString(
                Files.createDirectories(classes.resolve("META-INF/services")).resolve(Strategy.class.getName()),
                "ByPort");
        run(
                "javac",
                "-proc:none",
                "-cp",
                System.getProperty("java.class.path"),
                "-d",
                classes.toString(),
                source.toString());
        run("jar", "cf", jar.toString(), "-C", classes.toString(), ".");

        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {jar.toUri().toURL()}, getClass().getClassLoader())) {
            Strategies strategies = new Strategies(ServiceLoader.load(Strategy.class, loader));
            Rig rig = new Rig(Rig.config(Rig.BY_REPORT, Map.of("by_port", 100.0)), strategies, null);
            for (String address : List.of("10.0.0.1:1000", "10.0.0.1:3000")) {
                rig.balancer.report(Report.of(Rig.SERVICE, Address.parse(address), Load.NONE), rig.now);
            }
            rig.refresh();

            assertThat(strategies.names()).containsExactly("by_port", "capacity", "pid", "round_robin", "static");
            assertThat(rig.weights()).containsExactly(5000, 15_000);
        }
    }

    private static void run(String tool, String... arguments) {
        assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }
}
