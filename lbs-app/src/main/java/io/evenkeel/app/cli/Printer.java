package io.evenkeel.app.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.transport.http.Json;
import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command's {@code --format}, and its two streams. */
public class Printer {
    enum Format {
        TEXT,
        JSON
    }

    @Option(names = "--format", paramLabel = "text|json", description = "Default: text.")
    private Format format = Format.TEXT;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    /** Prints the JSON if that was asked for, and otherwise has {@code text} print it. */
    public final void print(JsonNode json, Runnable text) {
        if (format == Format.JSON) {
            line(Json.pretty(json));
        } else {
            text.run();
        }
    }

    public final void line(String text) {
        write(command.commandLine().getOut(), text);
    }

    public final void error(String text) {
        write(command.commandLine().getErr(), text);
    }

    /** Names are other people's text, and must not steer the terminal. */
    private static void write(PrintWriter stream, String text) {
        stream.println(text.replaceAll("[\\p{Cc}&&[^\r\n]]", "?"));
        stream.flush();
    }
}
