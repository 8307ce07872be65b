package io.evenkeel.transport.upload;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.listen.BodyHandler;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Streams each upload to a server, and on to another when that one hands it back. An upload moves on only from a server
 * that has not asked for it or has promised not to apply it, so at most one applies it. Other requests pass through.
 */
public final class UploadRelay implements BodyHandler {
    private static final Logger LOG = LoggerFactory.getLogger(UploadRelay.class);

    /** How many servers an upload is offered to in a row, and so how often it can be replayed. After them the proxy applies it itself, as it does with none. */
    static final int MAX_SERVERS = 5;

    private static final Duration BETWEEN_TRIES = Duration.ofMillis(250);

    private final UploadDialer dialer;
    private final Duration forSuccessor;
    private final Executor threads;
    private final Counter relayed;
    private final Counter local;
    private final Counter failed;
    private final Counter replays;
    private volatile List<UploadTarget> servers = List.of();

    /**
     * @param threads an upload holds one while it lasts; when they refuse it, its sender gets 503
     * @param forSuccessor how long an upload that was handed back waits, if no other server takes it
     */
    public UploadRelay(Credentials credentials, Executor threads, Duration forSuccessor, MeterRegistry meters) {
        this.forSuccessor = forSuccessor;
        this.dialer = new UploadDialer(credentials);
        this.threads = threads;
        relayed = meters.counter("evenkeel.uploads", "outcome", "relayed");
        local = meters.counter("evenkeel.uploads", "outcome", "local");
        failed = meters.counter("evenkeel.uploads", "outcome", "failed");
        replays = meters.counter("evenkeel.upload.replays");
        Gauge.builder("evenkeel.upload.servers", () -> servers.size()).register(meters);
    }

    public void use(List<UploadTarget> registered) {
        servers = registered;
    }

    @Override
    public Mono<ApiResponse> take(PendingRequest call) {
        if (!call.match().route().upload()) {
            return call.answerHere();
        }
        if (call.request().requestHeaders().contains(UploadProtocol.SERVER)) {
            throw new HttpError(421, "this upload is meant for a worker or an aggregator, and this is a proxy");
        }
        try {
            // A sender that leaves is noticed through its body, which then ends in an error.
            return Mono.fromFuture(
                    CompletableFuture.supplyAsync(() -> call.memory().during(() -> relay(call)), threads), true);
        } catch (RejectedExecutionException e) {
            throw new HttpError(503, "this proxy has too many uploads under way; try again shortly");
        }
    }

    private ApiResponse relay(PendingRequest call) {
        try (UnsentBytes upload =
                new UnsentBytes(call.request().receive(), call.match().route().maxBody())) {
            Set<UploadTarget> stopping = new HashSet<>();
            Optional<ApiResponse> answer = tryServers(call, upload, stopping);
            // A successor registers a moment after its takeover, and may share its socket for a moment more.
            Stopwatch waited = Stopwatch.createStarted();
            while (answer.isEmpty()
                    && !stopping.isEmpty()
                    && stopping.size() < MAX_SERVERS
                    && waited.elapsed().compareTo(forSuccessor) < 0) {
                Uninterruptibles.sleepUninterruptibly(BETWEEN_TRIES);
                answer = tryServers(call, upload, stopping);
            }
            (answer.isPresent() ? relayed : local).increment();
            return answer.orElseGet(() -> applyHere(call, upload));
        } catch (HttpError | NoRoomException e) {
            // As a failure, it would be logged with its stack whenever the sender has already left.
            return Router.refusal(e);
        }
    }

    /** Empty if none answers. Those that hand the upload back are added to {@code stopping}, and not asked again. */
    private Optional<ApiResponse> tryServers(PendingRequest call, UnsentBytes upload, Set<UploadTarget> stopping) {
        Set<UploadTarget> tried = new HashSet<>(stopping);
        for (Optional<UploadTarget> server = pick(tried); server.isPresent(); server = pick(tried)) {
            Optional<UploadAttempt> attempt = offer(server.get(), call);
            if (attempt.isPresent()) {
                Optional<ApiResponse> answer = send(upload, attempt.get());
                if (answer.isPresent()) {
                    return answer;
                }
                stopping.add(server.get());
            }
        }
        return Optional.empty();
    }

    /** From the servers as they are now, since in a rolling restart the best ones are newer than the upload. */
    private Optional<UploadTarget> pick(Set<UploadTarget> tried) {
        List<UploadTarget> left =
                servers.stream().filter(server -> !tried.contains(server)).toList();
        if (left.isEmpty() || tried.size() == MAX_SERVERS) {
            return Optional.empty();
        }
        UploadTarget picked = left.get(ThreadLocalRandom.current().nextInt(left.size()));
        tried.add(picked);
        return Optional.of(picked);
    }

    private Optional<UploadAttempt> offer(UploadTarget server, PendingRequest call) {
        try {
            return Optional.of(dialer.offer(server, call));
        } catch (IOException e) {
            LOG.info("The server at {} does not take an upload: {}", server.address(), e.getMessage());
            return Optional.empty();
        }
    }

    /** Empty if the server hands the upload back. */
    private Optional<ApiResponse> send(UnsentBytes upload, UploadAttempt attempt) {
        boolean handedBack = false;
        try {
            Optional<ApiResponse> answer = attempt.send(upload);
            handedBack = answer.isEmpty();
            return answer;
        } catch (IOException e) {
            throw lost(e, attempt.isComplete());
        } finally {
            if (handedBack) {
                replays.increment();
                upload.prepend(attempt);
            } else {
                attempt.close();
            }
        }
    }

    private ApiResponse applyHere(PendingRequest call, UnsentBytes upload) {
        Flux<ByteBuf> chunks = Flux.generate(sink -> {
            try {
                upload.next()
                        .map(ByteString::asReadOnlyByteBuffer)
                        .ifPresentOrElse(chunk -> sink.next(Unpooled.wrappedBuffer(chunk)), sink::complete);
            } catch (IOException e) {
                sink.error(lost(e, false));
            }
        });
        return Objects.requireNonNull(call.reader()
                .read(chunks, body -> call.match().run(call.caller(), body))
                .block());
    }

    private HttpError lost(IOException cause, boolean mayBeApplied) {
        failed.increment();
        String message = "the upload was lost on its way (" + cause.getMessage() + ") and "
                + (mayBeApplied ? "may have been" : "was not") + " applied; it is safe to repeat";
        LOG.warn("Answering 502: {}", message);
        return new HttpError(502, message);
    }
}
