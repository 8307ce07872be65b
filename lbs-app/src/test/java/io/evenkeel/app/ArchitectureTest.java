package io.evenkeel.app;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.google.common.collect.ObjectArrays;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaCall;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the code to docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/testkit/"))
            .importPackages("io.evenkeel");

    private static final String[] PURE = {"io.evenkeel.control..", "io.evenkeel.core.control"};

    /** Each module, by the package below {@code io.evenkeel} that it fills, with the modules that it may use. */
    private static final Map<String, List<String>> MODULES = Map.ofEntries(
            entry("api", List.of()),
            entry("db", List.of("api")),
            entry("config", List.of("api", "db")),
            entry("proxy", List.of("api", "db")),
            entry("client", List.of("api")),
            entry("control", List.of("api")),
            entry("sources", List.of("api")),
            entry("core", List.of("api", "db", "control", "sources")),
            entry("transport", List.of("api")),
            entry("agent", List.of("api", "client", "sources", "transport")),
            entry(
                    "app",
                    List.of(
                            "api",
                            "db",
                            "config",
                            "proxy",
                            "client",
                            "control",
                            "sources",
                            "core",
                            "transport",
                            "agent")));

    @Test
    void modulesUseOnlyThoseBelowThem() {
        for (JavaClass type : PRODUCT) {
            String module = module(type);
            assertThat(MODULES).as("the module of %s", type.getName()).containsKey(module);
            assertThat(type.getDirectDependenciesFromSelf().stream()
                            .map(Dependency::getTargetClass)
                            .filter(used -> used.getPackageName().startsWith("io.evenkeel."))
                            .filter(used -> !module(used).equals(module)
                                    && !MODULES.get(module).contains(module(used)))
                            .map(JavaClass::getName))
                    .as("what %s uses of modules that %s may not", type.getName(), module)
                    .isEmpty();
        }
    }

    @Test
    void theAppHasThreeRoomsAndCommandsUseTheServerWhichUsesTheApi() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitectureIgnoring(not(resideInAPackage("io.evenkeel.app..")))
                .layer("cli")
                .definedBy("io.evenkeel.app", "io.evenkeel.app.cli..")
                .layer("server")
                .definedBy("io.evenkeel.app.server..")
                .layer("admin")
                .definedBy("io.evenkeel.app.admin..")
                .whereLayer("server")
                .mayOnlyAccessLayers("admin")
                .whereLayer("admin")
                .mayNotAccessAnyLayer()
                .check(PRODUCT);
    }

    @Test
    void neitherTheWorkerNorTheLawNamesASource() {
        noClasses()
                .that()
                .resideInAnyPackage("io.evenkeel.core..", "io.evenkeel.control..")
                .should()
                .dependOnClassesThat(resideInAPackage("io.evenkeel.sources.*..")
                        .or(belongToAnyOf(
                                OrcaSettings.class,
                                ScrapeSettings.class,
                                HealthCheckSettings.class,
                                Discovery.Kubernetes.class)))
                .check(PRODUCT);
    }

    @Test
    void theWriteSideAndTheReadSideDoNotKnowEachOther() {
        for (String reader : List.of("xds", "dns")) {
            slices().matching("io.evenkeel.core.(worker|" + reader + ")..")
                    .should()
                    .notDependOnEachOther()
                    .check(PRODUCT);
        }
    }

    @Test
    void noTwoShippedClassesHaveOneName() throws IOException {
        Map<String, List<Path>> byName = shippedSources().stream()
                .filter(file -> !file.endsWith("package-info.java"))
                .collect(Collectors.groupingBy(file -> file.getFileName().toString()));

        assertThat(byName.values().stream().filter(files -> files.size() > 1)).isEmpty();
    }

    @Test
    void everyPackageSaysWhatItIsFor() throws IOException {
        assertThat(shippedSources().stream()
                        .map(file -> file.resolveSibling("package-info.java"))
                        .distinct())
                .allSatisfy(info -> assertThat(info).content().startsWith("/**"));
    }

    @Test
    void onlyTheRoutingDbKnowsWhichStoreItIs() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.evenkeel.db..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.zookeeper..", "org.apache.curator..", "io.etcd..")
                .check(PRODUCT);
    }

    @Test
    void packagesHaveNoCycle() {
        slices().matching("io.evenkeel.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void theControlLawHasNoInputOutputOrThreads() {
        classes()
                .that()
                .resideInAnyPackage(PURE)
                .and()
                .resideOutsideOfPackage("..checkpoint")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(ObjectArrays.concat(
                        PURE,
                        new String[] {
                            "io.evenkeel.api",
                            "io.evenkeel.api.hash",
                            "io.evenkeel.proto.v1.capacity",
                            "io.evenkeel.proto.v1.pools",
                            "java.lang",
                            "java.lang.invoke",
                            "java.lang.runtime",
                            "java.nio.charset",
                            "java.time",
                            "java.util",
                            "java.util.function",
                            "java.util.random",
                            "java.util.stream",
                            "com.google.protobuf",
                            "org.apache.commons.statistics.descriptive",
                            "com.google.common.graph",
                            "com.google.common.math",
                            "com.google.common.primitives",
                            "com.google.common.base",
                            "com.google.common.collect",
                            "com.google.common.hash",
                            "com.google.errorprone.annotations",
                            "org.jspecify.annotations"
                        },
                        String.class))
                .check(PRODUCT);
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, Clock.class, Stopwatch.class)
                .check(PRODUCT);
    }

    @Test
    void theControlLawReadsNoClockAndDrawsOnlyFromSeeds() {
        Set<String> impure = Set.of("nanoTime", "currentTimeMillis", "now", "random", "getenv", "parallelStream");
        DescribedPredicate<JavaCall<?>> outside = DescribedPredicate.describe(
                "the platform's clock, environment or chance",
                call -> call.getTargetOwner().getPackageName().startsWith("java.")
                        && (impure.contains(call.getName())
                                || (call.getTargetOwner().isAssignableTo(RandomGenerator.class)
                                        && call.getName().equals("<init>")
                                        && call.getTarget()
                                                .getRawParameterTypes()
                                                .isEmpty())));

        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .callCodeUnitWhere(outside)
                .check(PRODUCT);
    }

    /** Two packages keep the names that users know them by. */
    private static String module(JavaClass type) {
        String name =
                type.getPackageName().replace("core.control", "control").replace("evenkeel.proto", "evenkeel.api");
        return Splitter.on('.').splitToList(name).get(2);
    }

    private static List<Path> shippedSources() throws IOException {
        List<Path> sources = new ArrayList<>();
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            for (Path root : modules.filter(module -> !module.endsWith("lbs-lab") && !module.endsWith("lbs-testkit"))
                    .map(module -> module.resolve("src/main/java"))
                    .filter(Files::isDirectory)
                    .toList()) {
                try (Stream<Path> files = Files.walk(root)) {
                    files.filter(file -> file.toString().endsWith(".java")).forEach(sources::add);
                }
            }
        }
        assertThat(sources).isNotEmpty();
        return sources;
    }
}
