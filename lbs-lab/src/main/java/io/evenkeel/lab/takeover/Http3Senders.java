package io.evenkeel.lab.takeover;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.Address;
import io.evenkeel.lab.harness.Http3Client;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Gives each sending thread a QUIC connection of its own. Every tenth takes seconds over each report's body. */
final class Http3Senders implements ReportLoad.Way {
    static final int CONNECTIONS = 100;
    static final Duration PAUSE = Duration.ofSeconds(2);

    private static final int SLOW_PART_BYTES = 10;
    private static final Duration BETWEEN_PARTS = Duration.ofMillis(400);

    private record Sender(Http3Client.Caller caller, boolean slow) {}

    private final ThreadLocal<Sender> senders;

    Http3Senders(Http3Serve serve, Duration patience) {
        AtomicInteger count = new AtomicInteger();
        senders = ThreadLocal.withInitial(
                () -> new Sender(serve.newCaller().patientFor(patience), count.getAndIncrement() % 10 == 0));
    }

    @Override
    public void send(Transport transport, Address endpoint, double cpu) throws IOException {
        Sender sender = senders.get();
        String json = transport.json(endpoint, cpu);
        Http3Client.Answer answer = sender.slow()
                ? sendSlowly(sender.caller(), json)
                : sender.caller().post("/v1/reports", json);
        if (answer.status() != 202) {
            throw new IOException(answer.error() + answer.body());
        }
    }

    private static Http3Client.Answer sendSlowly(Http3Client.Caller caller, String json) {
        Http3Client.Request request = caller.begin("/v1/reports", Map.of("Content-Type", "application/json"), "");
        for (String part : Splitter.fixedLength(SLOW_PART_BYTES).split(json)) {
            Uninterruptibles.sleepUninterruptibly(BETWEEN_PARTS);
            request.add(part);
        }
        return request.finish("");
    }
}
