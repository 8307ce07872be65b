package io.evenkeel.lab.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The suite starts over a hundred JVMs. Sharing the classes that one of them loaded halves the cost of each start. */
final class ClassArchive {
    private static boolean made;

    private ClassArchive() {}

    /** Products that are started after this use the archive. A JVM that cannot, runs without it. Making it takes longer
     * than it saves a few tests, so that is done only on request. */
    static synchronized void share(Supplier<Lab> labs) {
        if (made || !Boolean.getBoolean("evenkeel.share.classes")) {
            return;
        }
        made = true;
        Path archive;
        try (Lab lab = labs.get()) {
            archive = make(lab);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.setProperty(
                Product.JAVA_OPTIONS,
                System.getProperty(Product.JAVA_OPTIONS, "") + " -Xlog:disable -XX:SharedArchiveFile=" + archive);
    }

    private static Path make(Lab lab) {
        Path archive = lab.newPath("classes.jsa");
        Server serve = Server.launch(lab, List.of("-XX:ArchiveClassesAtExit=" + archive, "-Xlog:disable"), "serve")
                .awaitReady();
        Backend backend = Backend.start(lab, Backend.Protocol.GRPC, Ports.free());
        serve.configure("typical", "interval: 100ms");
        serve.report(List.of(Map.of("service", "typical", "address", backend.address(), "cpu", 0.5)));
        ClientKind.JAVA.start(lab, serve.xds()).awaitReaching("typical", List.of(backend));
        serve.program().stop();
        return archive;
    }
}
