package io.evenkeel.lab.harness;

import com.google.common.base.Suppliers;
import io.evenkeel.api.HostPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The classes that one {@code serve} loaded, saved for all later JVMs. Tests start hundreds, and each starts 40% sooner. */
final class ClassArchive {
    private static final String QUIET = " -Xlog:cds*=off";
    private static final Supplier<Path> FILE = Suppliers.memoize(ClassArchive::create);

    private ClassArchive() {}

    static String javaOptions() {
        return "-XX:SharedArchiveFile=" + FILE.get() + QUIET;
    }

    private static Path create() {
        try (Lab lab = new Lab(Files.createTempDirectory("evenkeel-classes-"))) {
            Path file = lab.newPath("classes.jsa");
            file.toFile().deleteOnExit();
            HostPort http = Ports.free();
            String options = System.getProperty(Product.JAVA_OPTIONS) + " -XX:ArchiveClassesAtExit=" + file + QUIET;
            Program serve = lab.start(
                    "serve",
                    Map.of("EVENKEEL_JAVA_OPTS", options),
                    List.of(
                            Product.LAUNCHER.toString(),
                            "serve",
                            "--http=" + http,
                            "--xds=" + Ports.free(),
                            "--reports=" + Ports.free()));
            Lab.await("a first serve")
                    .failFast(serve::requireAlive)
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> Http.get(http, "/v1/status").statusCode() == 200);
            serve.stop();
            return file;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
