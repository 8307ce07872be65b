package io.evenkeel.app.cli.demo;

import com.google.errorprone.annotations.FormatMethod;
import io.evenkeel.api.Address;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Help.Ansi;

/** Shows the fleet. On a terminal the table is redrawn in place; elsewhere progress is a line a second. */
final class DemoScreen {
    private static final int BAR_WIDTH = 30;
    private static final String HEADINGS = "  backend          work  weight  calls/s   cpu\n";

    private final PrintWriter out;
    private final Ansi ansi;
    private final List<DemoBackend> backends;
    private long linesToErase;

    DemoScreen(PrintWriter out, Ansi ansi, List<DemoBackend> backends) {
        this.out = out;
        this.ansi = ansi;
        this.backends = backends;
    }

    /** Text that stays. It may hold picocli's markup. */
    void say(String text) {
        print(text + "\n");
    }

    /** A table that stays. */
    void show(FleetUsage usage, Map<Address, Integer> weights) {
        say(table(usage, weights));
    }

    /** The state of things, which the next output replaces on a terminal. */
    void progress(String activity, int second, int seconds, FleetUsage usage, Map<Address, Integer> weights) {
        String status = format("  %s %2d/%d s", activity, second, seconds);
        if (ansi.enabled()) {
            String frame = table(usage, weights) + "@|faint " + status + "|@\n";
            print(frame);
            linesToErase = frame.lines().count();
        } else {
            say(status + format("  max/avg %.2f", usage.maxOverAvg()));
        }
    }

    private String table(FleetUsage usage, Map<Address, Integer> weights) {
        StringBuilder table = new StringBuilder(HEADINGS);
        for (int i = 0; i < backends.size(); i++) {
            DemoBackend backend = backends.get(i);
            table.append(format(
                    "  %-15s  %.1fx  %6d  %7.0f  %3.0f%%  %s\n",
                    backend.address(),
                    backend.slowness(),
                    weights.getOrDefault(backend.address(), 0),
                    usage.callsPerSecond(i),
                    100 * usage.cpu(i),
                    bar(usage.cpu(i))));
        }
        return table + format("  @|bold max/avg %.2f|@\n", usage.maxOverAvg());
    }

    /** The average is a half. */
    private String bar(double cpu) {
        int width = (int) Math.max(1, Math.min(BAR_WIDTH, Math.round(cpu * BAR_WIDTH)));
        String colour = cpu > 0.625 ? "red" : cpu > 0.55 ? "yellow" : "green";
        return "@|" + colour + " " + "#".repeat(width) + "|@";
    }

    private void print(String markup) {
        // Up by that many lines, and clear from there down.
        String erase = linesToErase == 0 ? "" : "\u001b[" + linesToErase + "F\u001b[J";
        linesToErase = 0;
        out.print(erase + ansi.string(markup));
        out.flush();
    }

    @FormatMethod
    static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
