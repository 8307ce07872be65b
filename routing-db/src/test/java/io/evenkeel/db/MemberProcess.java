package io.evenkeel.db;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A member in a JVM of its own, to be killed. It writes the text "written" once it has an ownership, and says so. */
final class MemberProcess implements AutoCloseable {
    private final Process process;

    /** {@code store} is an address or a data folder. Returns once the text is written. */
    MemberProcess(String store, String name) throws IOException {
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        MemberProcess.class.getName(),
                        store,
                        name)
                .redirectErrorStream(true)
                .start();
        List<String> output = new ArrayList<>();
        boolean ready = process.inputReader().lines().peek(output::add).anyMatch("ready"::equals);
        assertThat(ready).as("the member printed %s", output).isTrue();
    }

    /** As {@code kill -9}. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] args) throws IOException {
        RoutingDb db = args[0].contains("://")
                ? new Rig().db(args[0])
                : RoutingDb.embedded(EmbeddedZooKeeper.start(Path.of(args[0])), new SimpleMeterRegistry());
        Worker worker = new Worker(db, args[1]);
        worker.awaitWriting();
        worker.folder.put("written", args[1], Condition.NONE);
        System.out.println("ready");
        // Ends when the test does, whatever becomes of it.
        System.in.read();
        System.exit(0);
    }
}
