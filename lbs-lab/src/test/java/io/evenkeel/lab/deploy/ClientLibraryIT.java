package io.evenkeel.lab.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.MoreCollectors;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.grpc.Grpc;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A project with no parent gets none of the versions that this build manages, but only what the library's POM leads to. */
@ExtendWith(LabExtension.class)
final class ClientLibraryIT {
    private static final Path ROOT = Tools.deployed("..");

    @Test
    void aSeparateMavenProjectReportsThroughTheLibrary(Lab lab, Server serve) throws IOException, URISyntaxException {
        // REPOSITORY/io/grpc/grpc-api/VERSION
        Path grpc = Path.of(Grpc.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .getParent();
        Path repository = borrow(grpc.resolve("../../../..").normalize(), lab.newPath("repository"));
        String version = install(repository);
        Path pom = lab.newFile("pom.xml", """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>example</groupId><artifactId>shop</artifactId><version>1</version>
                  <dependencies>
                    <dependency><groupId>io.evenkeel</groupId><artifactId>lbs-client</artifactId><version>%s</version></dependency>
                    <dependency><groupId>io.grpc</groupId><artifactId>grpc-netty-shaded</artifactId><version>%s</version></dependency>
                  </dependencies>
                </project>
                """.formatted(version, grpc.getFileName()));
        Path jars = lab.newPath("classpath");
        Program maven = lab.start(
                "mvn",
                Map.of(),
                List.of(
                        "mvn",
                        "--batch-mode",
                        "--file=" + pom,
                        "-Dmaven.repo.local=" + repository,
                        "-Dmdep.outputFile=" + jars,
                        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"));
        assertThat(maven.awaitExit()).isZero();
        assertThat(Files.readString(jars)).doesNotContain("zookeeper", "fabric8", "/io/netty/");

        Path source = lab.newFile("Shop.java", """
                class Shop {
                    public static void main(String[] to) throws Exception {
                        io.evenkeel.client.report.Reporter.builder(to[0], "library", "10.0.0.1:80").build().start();
                        Thread.currentThread().join();
                    }
                }
                """);
        Program shop = Tools.start(
                lab,
                List.of(
                        System.getProperty("java.home") + "/bin/java",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        Files.readString(jars),
                        source.toString(),
                        serve.reports().toString()));
        Lab.await("its report")
                .failFast(shop::requireAlive)
                .until(() -> serve.weights("library").containsKey("10.0.0.1:80"));
    }

    /** A repository that shares all but Evenkeel with the developer's own. */
    private static Path borrow(Path own, Path repository) throws IOException {
        for (String folder : List.of("", "io")) {
            Path copy = Files.createDirectories(repository.resolve(folder));
            try (Stream<Path> entries = Files.list(own.resolve(folder))) {
                for (Path entry : entries.toList()) {
                    if (!entry.equals(own.resolve("io")) && !entry.endsWith("evenkeel")) {
                        Files.createSymbolicLink(copy.resolve(entry.getFileName()), entry);
                    }
                }
            }
        }
        return repository;
    }

    /** Copies what {@code mvn install} would, and returns its version. */
    private static String install(Path repository) throws IOException {
        String version;
        try (Stream<Path> built = Files.list(ROOT.resolve("lbs-client/target"))) {
            version = built.map(file -> file.getFileName().toString())
                    .filter(name -> name.matches("lbs-client-[0-9.]+(-SNAPSHOT)?\\.jar"))
                    .collect(MoreCollectors.onlyElement())
                    .replaceAll("lbs-client-|\\.jar", "");
        }
        for (String module : List.of("evenkeel", "lbs-api", "lbs-client")) {
            boolean parent = module.equals("evenkeel");
            Path from = parent ? ROOT : ROOT.resolve(module);
            Path to = Files.createDirectories(repository.resolve(Path.of("io/evenkeel", module, version)));
            String name = module + "-" + version;
            Files.copy(from.resolve("pom.xml"), to.resolve(name + ".pom"));
            if (!parent) {
                Files.copy(from.resolve("target/" + name + ".jar"), to.resolve(name + ".jar"));
            }
        }
        return version;
    }
}
