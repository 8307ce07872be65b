package io.evenkeel.lab.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.app.Evenkeel;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The {@code evenkeel} program that {@code mvn package} built. */
public final class Product {
    public static final Path LAUNCHER = Path.of(System.getProperty("evenkeel.home", "lbs-app/target/dist/dist"))
            .resolve("bin/evenkeel")
            .toAbsolutePath();

    /** Tests set this property to options that make short-lived JVMs cheap. Benchmarks leave it unset. */
    static final String JAVA_OPTIONS = "evenkeel.java.options";

    public record Outcome(int status, String out, String err) {}

    private Product() {}

    /** Starts a command that keeps running. For the roles that listen, see {@link Server}. */
    public static Program start(Lab lab, List<String> arguments, String... javaOptions) {
        return start(lab, LAUNCHER, arguments, javaOptions);
    }

    static Program start(Lab lab, Path launcher, List<String> arguments, String... javaOptions) {
        return lab.start(arguments.get(0), environment(javaOptions), command(launcher, arguments));
    }

    /** Runs a command to its end. */
    public static Outcome run(Lab lab, String... arguments) {
        Program program = lab.converse(arguments[0], environment(), command(LAUNCHER, List.of(arguments)));
        // Read on the side, so that a command which never ends meets the time limit of awaitExit.
        CompletableFuture<String> out =
                CompletableFuture.supplyAsync(() -> readOutput(program), task -> new Thread(task).start());
        return new Outcome(program.awaitExit(), out.join(), program.log());
    }

    /** Like {@link #run}, but in this JVM, which saves a second or two. Paths must be absolute. */
    public static Outcome runHere(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Evenkeel.commandLine(Map.of())
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new Outcome(status, out.toString(), err.toString());
    }

    /** What {@code evenkeel bootstrap CLIENT FLAGS…} prints. */
    public static String bootstrap(Lab lab, String client, List<String> flags) {
        Outcome printed = runHere(
                Stream.concat(Stream.of("bootstrap", client), flags.stream()).toArray(String[]::new));
        if (printed.status() != 0) {
            throw new IllegalStateException(printed.err());
        }
        lab.newFile(client + "-bootstrap.json", printed.out());
        return printed.out();
    }

    private static List<String> command(Path launcher, List<String> arguments) {
        if (!Files.isExecutable(launcher)) {
            throw new IllegalStateException(launcher + " is missing; run mvn package");
        }
        return Stream.concat(Stream.of(launcher.toString()), arguments.stream()).toList();
    }

    private static Map<String, String> environment(String... javaOptions) {
        return Map.of("EVENKEEL_JAVA_OPTS", System.getProperty(JAVA_OPTIONS, "") + " " + String.join(" ", javaOptions));
    }

    private static String readOutput(Program program) {
        try {
            return new String(program.process().getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
