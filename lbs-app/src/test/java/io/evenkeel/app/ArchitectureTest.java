package io.evenkeel.app;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ObjectArrays;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaCall;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.time.Clock;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** Holds the code to docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/testkit/"))
            .importPackages("io.evenkeel");

    private static final String[] PURE = {"io.evenkeel.control..", "io.evenkeel.core.control"};

    @Test
    void modulesUseOnlyThoseBelowThem() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("api")
                .definedBy("io.evenkeel.api..", "io.evenkeel.proto..")
                .layer("db")
                .definedBy("io.evenkeel.db..")
                .layer("config")
                .definedBy("io.evenkeel.config..")
                .layer("proxy")
                .definedBy("io.evenkeel.proxy..")
                .layer("core")
                .definedBy(resideInAPackage("io.evenkeel.core..").and(not(resideInAnyPackage(PURE))))
                .layer("control")
                .definedBy(PURE)
                .layer("sources")
                .definedBy("io.evenkeel.sources..")
                .layer("client")
                .definedBy("io.evenkeel.client..")
                .layer("app")
                .definedBy("io.evenkeel.app..")
                .whereLayer("api")
                .mayNotAccessAnyLayer()
                .whereLayer("db")
                .mayOnlyAccessLayers("api")
                .whereLayer("client")
                .mayOnlyAccessLayers("api")
                .whereLayer("config")
                .mayOnlyAccessLayers("api", "db")
                .whereLayer("proxy")
                .mayOnlyAccessLayers("api", "db")
                .whereLayer("control")
                .mayOnlyAccessLayers("api")
                .whereLayer("sources")
                .mayOnlyAccessLayers("api")
                .whereLayer("core")
                .mayOnlyAccessLayers("api", "db", "control", "sources")
                .check(PRODUCT);
    }

    @Test
    void neitherTheWorkerNorTheLawNamesASource() {
        noClasses()
                .that()
                .resideInAnyPackage("io.evenkeel.core..", "io.evenkeel.control..")
                .should()
                .dependOnClassesThat(resideInAPackage("io.evenkeel.sources.*..")
                        .or(belongToAnyOf(OrcaSettings.class, Discovery.Kubernetes.class)))
                .check(PRODUCT);
    }

    @Test
    void theWriteSideAndTheReadSideDoNotKnowEachOther() {
        slices().matching("io.evenkeel.core.(worker|xds)..")
                .should()
                .notDependOnEachOther()
                .check(PRODUCT);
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
    void theCoresPackagesHaveNoCycle() {
        slices().matching("io.evenkeel.core.(*)..").should().beFreeOfCycles().check(PRODUCT);
        slices().matching("io.evenkeel.control.(*)..").should().beFreeOfCycles().check(PRODUCT);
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
}
