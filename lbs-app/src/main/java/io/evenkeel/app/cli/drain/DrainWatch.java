package io.evenkeel.app.cli.drain;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import io.evenkeel.api.Durations;
import io.evenkeel.transport.process.Failure;
import java.time.Duration;
import java.util.stream.Collectors;

/** Waits until no connected client has an endpoint in rotation. */
record DrainWatch(EndpointArguments endpoint) {
    private static final Duration PAUSE = Duration.ofMillis(200);

    /** Returns the number of clients, or throws a {@link Failure} that says who is missing. */
    int await(Duration timeout) throws InterruptedException {
        Stopwatch waited = Stopwatch.createStarted();
        String query = "";
        while (true) {
            JsonNode progress = endpoint.drainProgress(query);
            if (progress.path("done").asBoolean()) {
                return progress.path("clients").asInt();
            }
            if (waited.elapsed().compareTo(timeout) >= 0) {
                throw new Failure(endpoint + " is drained, but after " + Durations.format(timeout) + " "
                        + reason(progress) + "; leave it running and wait again, or raise --timeout");
            }
            query = progress.hasNonNull("revision")
                    ? "?revision=" + progress.path("revision").asLong()
                    : "";
            Thread.sleep(PAUSE.toMillis());
        }
    }

    private static String reason(JsonNode progress) {
        if (progress.path("in_rotation").asBoolean()) {
            return "the service's owner has not published that (see `evenkeel status`)";
        }
        if (progress.path("behind").asInt() > 0) {
            return progress.path("behind") + " of " + progress.path("clients")
                    + " clients have not acknowledged that, among them " + names(progress.path("behind_nodes"))
                    + " (see `evenkeel clients`)";
        }
        return progress.path("unreachable").isEmpty()
                ? "no worker is registered"
                : "the clients of " + names(progress.path("unreachable")) + " cannot be counted";
    }

    private static String names(JsonNode list) {
        return list.valueStream().map(JsonNode::asText).collect(Collectors.joining(", "));
    }
}
