package io.evenkeel.app.cli.squeeze;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.core.squeeze.SqueezeRequests;
import io.evenkeel.transport.process.Failure;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Starts a test and renews it until it ends. While this is open, a signal stops the test, and the process waits for its result
 * to be printed.
 */
final class SqueezeWatch implements AutoCloseable {
    private static final Duration RENEWAL = Duration.ofSeconds(1);
    private static final Duration AFTER_STOP = Duration.ofMillis(100);
    /** If the server hangs, Ctrl-C must still end the command. The test then ends by its lease. */
    private static final Duration LAST_WORDS = Duration.ofSeconds(5);

    private final ApiClient api;
    private final String path;
    private final Consumer<String> progress;

    private final CountDownLatch signalled = new CountDownLatch(1);
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread onSignal = new Thread(this::onSignal, "stop-squeeze");

    private int stepsShown;

    SqueezeWatch(ApiClient api, String path, Consumer<String> progress) {
        this.api = api;
        this.path = path;
        this.progress = progress;
        Runtime.getRuntime().addShutdownHook(onSignal);
    }

    /** Returns the last report. If the test was lost, that has the steps which were seen. */
    JsonNode run(String query) throws InterruptedException {
        JsonNode report = api.call("POST", path + query, ByteString.EMPTY);
        String id = report.path("id").asText();
        String own = path + "?id=" + URLEncoder.encode(id, UTF_8);
        progress.accept("Squeezing " + report.path("address").asText() + " of "
                + report.path("service").asText() + ". Ctrl-C gives it its usual weight back.");
        Stopwatch unrenewed = Stopwatch.createStarted();
        while (!report.path("phase").asText().equals("ended")) {
            boolean stopping = signalled.await(RENEWAL.toMillis(), TimeUnit.MILLISECONDS);
            try {
                if (stopping) {
                    withdraw(own);
                    Thread.sleep(AFTER_STOP.toMillis());
                }
                JsonNode next = stopping ? api.get(path) : api.call("PUT", own, ByteString.EMPTY);
                unrenewed.reset().start();
                report = next.path("id").asText().equals(id) ? next : aborted(report, "the service changed owner");
                show(report);
            } catch (Failure e) {
                if (stopping || unrenewed.elapsed().compareTo(SqueezeRequests.LEASE) > 0) {
                    return aborted(report, e.getMessage() + ". The weight ends by itself");
                }
            }
        }
        withdraw(own);
        return report;
    }

    @Override
    public void close() {
        closed.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(onSignal);
        } catch (IllegalStateException e) {
            // The hook is running, and has just been let go.
        }
    }

    private void onSignal() {
        signalled.countDown();
        var unused = Uninterruptibles.awaitUninterruptibly(closed, LAST_WORDS);
    }

    private void withdraw(String own) {
        try {
            var unused = api.call("DELETE", own, ByteString.EMPTY);
        } catch (Failure e) {
            progress.accept("The request stays stored, and lapses by itself: " + e.getMessage());
        }
    }

    private void show(JsonNode report) {
        for (JsonNode steps = report.path("steps"); stepsShown < steps.size(); stepsShown++) {
            progress.accept(SqueezeText.progress(steps.get(stepsShown)));
        }
    }

    private static JsonNode aborted(JsonNode last, String reason) {
        return last.<ObjectNode>deepCopy()
                .put("phase", "ended")
                .put("factor", 1.0)
                .put("aborted", true)
                .put("outcome", reason);
    }
}
