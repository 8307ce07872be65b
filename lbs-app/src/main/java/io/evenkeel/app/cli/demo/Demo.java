package io.evenkeel.app.cli.demo;

import static io.evenkeel.app.cli.demo.DemoScreen.format;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.role.TemporaryServer;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.Lifetime;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;
import picocli.CommandLine.Help.Ansi;

/**
 * The script: measure with equal weights, close the loop, let it settle, and measure again. Each phase has a fixed
 * length, so the figures are what happened and not the best moment of it.
 */
final class Demo {
    private static final String SERVICE = "demo";
    private static final List<Double> SLOWNESS = List.of(1.0, 1.0, 1.0, 1.2, 1.4, 1.6, 2.0, 2.6);
    private static final Duration FASTEST_CALL = Duration.ofNanos(70_000);

    /** One report, one round and one frame. */
    private static final Duration TICK = Duration.ofSeconds(1);

    private static final Duration KEPT_INTERVAL = Duration.ofSeconds(5);

    private static final int STARTUP_TICKS = 60;
    private static final int WARM_UP_TICKS = 2;
    private static final int BEFORE_TICKS = 5;
    private static final int SETTLING_TICKS = 14;
    private static final int AFTER_TICKS = 12;
    /** While weights move, the table shows the mean over this many ticks. One alone is mostly noise. */
    private static final int SMOOTHING_TICKS = 3;

    private final TemporaryServer server;
    private final DemoFleet fleet;
    private final DemoScreen screen;
    private final CountDownLatch cancelled;
    private final List<FleetUsage> readings = new ArrayList<>();

    private Demo(TemporaryServer server, DemoFleet fleet, DemoScreen screen, CountDownLatch cancelled) {
        this.server = server;
        this.fleet = fleet;
        this.screen = screen;
        this.cancelled = cancelled;
    }

    /**
     * Plays to the end, which with {@code keep} never comes, or throws CancellationException once the latch opens.
     * Either way nothing is left behind.
     */
    static void run(PrintWriter out, Ansi ansi, HostPort http, boolean keep, CountDownLatch cancelled)
            throws IOException, InterruptedException {
        out.printf(
                "Starting Evenkeel, %d gRPC backends and %d stock xDS clients.%n", SLOWNESS.size(), DemoClients.COUNT);
        try (Lifetime running = new Lifetime()) {
            TemporaryServer server = new TemporaryServer(SERVICE, settings("round_robin", TICK), http, running);
            HashWork fastest = HashWork.taking(FASTEST_CALL);
            BackendThread thread = running.own(new BackendThread());
            List<DemoBackend> backends = new ArrayList<>();
            for (double slowness : SLOWNESS) {
                backends.add(running.own(new DemoBackend(thread, fastest, slowness)));
            }
            DemoFleet fleet = running.own(new DemoFleet(SERVICE, backends, server.reports()));
            Demo demo = new Demo(server, fleet, new DemoScreen(out, ansi, backends), cancelled);

            demo.await("its backends to be published", () -> server.weights().size() == backends.size());
            demo.compareStrategies(running.own(new DemoClients(server.xds(), SERVICE)), keep);
            if (keep) {
                demo.keepRunning();
            }
        }
    }

    private void compareStrategies(DemoClients clients, boolean keep) throws IOException {
        screen.say("The backends differ in the work that a call takes. Each reports its real CPU time,");
        screen.say("scaled so that the fleet is half busy.");
        screen.say("Dashboard: @|bold http://" + server.http() + "/#/services/" + SERVICE + "|@"
                + (keep ? "" : " (add --keep to look around afterwards)") + "\n");
        await(
                "calls to reach every backend",
                () -> recent(readings.size()).backends().stream().allMatch(backend -> backend.calls() > 0));
        for (int i = 0; i < WARM_UP_TICKS; i++) {
            tick();
        }

        fleet.reportLoad();
        screen.say("@|bold 1. Equal weights|@ (strategy: round_robin)");
        FleetUsage before = watch("measuring", BEFORE_TICKS, BEFORE_TICKS);
        screen.show(before, server.weights());

        screen.say("@|bold 2. Weights that follow load|@ (strategy: pid)");
        server.configure(settings("pid", TICK));
        watch("settling ", SETTLING_TICKS, SMOOTHING_TICKS);
        FleetUsage after = watch("measuring", AFTER_TICKS, AFTER_TICKS);
        screen.show(after, server.weights());

        screen.say(format(
                "@|bold max/avg CPU: %.2f before, %.2f after.|@ %,d calls, %,d failed.",
                before.maxOverAvg(), after.maxOverAvg(), clients.answered() + clients.failed(), clients.failed()));
    }

    private void keepRunning() throws IOException {
        String http = " --http " + server.http();
        String slowest =
                SERVICE + " " + fleet.backends().get(SLOWNESS.size() - 1).address();
        // A second's calls are too few to show how level the fleet is, and there is no hurry now.
        server.configure(settings("pid", KEPT_INTERVAL));
        screen.say("\nIt keeps running until Ctrl-C, with a round every " + KEPT_INTERVAL.toSeconds()
                + " s. Watch the dashboard, and try:");
        screen.say("  evenkeel status " + SERVICE + http);
        screen.say("  evenkeel explain " + slowest + http);
        screen.say("  evenkeel drain " + slowest + http);
        screen.say("  evenkeel clients" + http);
        screen.say("or change the strategy in " + server.serviceFile());
        while (true) {
            pause(KEPT_INTERVAL);
            fleet.report();
        }
    }

    /** Shows a phase, and returns the usage over its last {@code window} ticks. */
    private FleetUsage watch(String activity, int ticks, int window) {
        for (int elapsed = 1; elapsed <= ticks; elapsed++) {
            tick();
            FleetUsage shown = recent(Math.min(window, Math.max(elapsed, SMOOTHING_TICKS)));
            screen.progress(activity, elapsed, ticks, shown, server.weights());
        }
        return recent(window);
    }

    private void await(String what, BooleanSupplier condition) {
        readings.add(fleet.report());
        for (int i = 0; !condition.getAsBoolean(); i++) {
            if (i == STARTUP_TICKS) {
                throw new Failure("the demo gave up waiting for " + what + "; EVENKEEL_LOG_LEVEL=DEBUG shows more");
            }
            tick();
        }
    }

    private void tick() {
        pause(TICK);
        readings.add(fleet.report());
    }

    private void pause(Duration time) {
        if (Uninterruptibles.awaitUninterruptibly(cancelled, time)) {
            throw new CancellationException();
        }
    }

    private FleetUsage recent(int ticks) {
        int last = readings.size() - 1;
        return readings.get(last).since(readings.get(Math.max(0, last - ticks)));
    }

    private static String settings(String strategy, Duration interval) {
        return "strategy: " + strategy + "\ninterval: " + interval.toMillis() + "ms\n";
    }
}
