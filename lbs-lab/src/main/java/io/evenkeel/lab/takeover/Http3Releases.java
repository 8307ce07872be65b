package io.evenkeel.lab.takeover;

import io.evenkeel.api.Limits;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.core.ConditionTimeoutException;

/** Replaces a {@code serve} again and again under {@link Http3Senders}, with the forwarding of packets and without. */
final class Http3Releases {
    private static final int REPORTS_PER_RELEASE = 2_000;
    private static final Duration DRAIN = Duration.ofSeconds(2);
    private static final Duration CLIENT_PATIENCE = Duration.ofSeconds(10);
    private static final Duration TO_ARRIVE = Duration.ofSeconds(10);

    private Http3Releases() {}

    static void compare(int releases) throws IOException {
        System.out.printf("%d takeovers of a serve, under %d QUIC connections%n", releases, Http3Senders.CONNECTIONS);
        System.out.println("| forwarding | reports | failed | accepted and lost | packets forwarded | dropped |");
        measure("on", releases);
        measure("off", releases, Http3Serve.NO_FORWARDING);
    }

    private static void measure(String title, int releases, String... javaOptions) throws IOException {
        Path folder = Files.createTempDirectory(Files.createDirectories(Path.of("lbs-lab/target")), "release");
        try (Lab lab = new Lab(folder)) {
            Http3Serve serve = new Http3Serve(lab, DRAIN);
            Program running = serve.start(javaOptions);
            ReportLoad load = lab.own(new ReportLoad(
                    serve.observer(),
                    Transport.HTTP,
                    Math.min(Limits.ENDPOINTS_PER_SERVICE, REPORTS_PER_RELEASE * releases)));
            load.start(new Http3Senders(serve, CLIENT_PATIENCE), Http3Senders.CONNECTIONS, Http3Senders.PAUSE);
            double forwarded = 0;
            double dropped = 0;
            for (int i = 0; i < releases; i++) {
                Program old = running;
                running = serve.start(javaOptions);
                old.awaitExit();
                forwarded += serve.metric("evenkeel_http3_packets_total{outcome=\"forwarded\"}");
                dropped += serve.metric("evenkeel_http3_packets_total{outcome=\"dropped\"}");
            }
            load.close();
            if (load.isUsedUp()) {
                throw new IllegalStateException("the load ended before the releases did; ask for fewer");
            }
            System.out.printf(
                    "| %s | %,d | %d | %d | %,.0f | %,.0f | %s%n",
                    title,
                    load.sent(),
                    load.failures().size(),
                    lost(load),
                    forwarded,
                    dropped,
                    load.failures().isEmpty() ? "" : load.failures());
        }
    }

    private static int lost(ReportLoad load) {
        try {
            Lab.await("the reports")
                    .atMost(TO_ARRIVE)
                    .until(() -> load.missing().isEmpty());
            return 0;
        } catch (ConditionTimeoutException e) {
            return load.missing().size();
        }
    }
}
