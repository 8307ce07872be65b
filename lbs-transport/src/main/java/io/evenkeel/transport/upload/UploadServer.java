package io.evenkeel.transport.upload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.listen.BodyHandler;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Takes uploads from proxies, and hands back the unfinished ones when it is closed. Other requests pass through. */
public final class UploadServer implements BodyHandler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(UploadServer.class);

    /** For proxies to read what is handed back, and for complete uploads to be applied. */
    private static final Duration TIMEOUT = Duration.ofSeconds(15);

    /** New in each process, so that a successor at the same address counts as another server. */
    private final String name = UUID.randomUUID().toString();

    // Guarded by this.
    private final Map<Channel, Upload> uploads = new HashMap<>();
    private boolean closed;

    public UploadServer(MeterRegistry meters) {
        Gauge.builder("evenkeel.uploads.open", this::open).register(meters);
    }

    /** What to tell proxies, once the listener is open at this address. */
    public UploadTarget at(HostPort address) {
        return new UploadTarget(name, address.toString());
    }

    @Override
    public Mono<ApiResponse> take(PendingRequest call) {
        String meant = call.request().requestHeaders().get(UploadProtocol.SERVER);
        if (meant == null || !call.match().route().upload()) {
            return call.answerHere();
        }
        if (!meant.equals(name)) {
            throw new HttpError(421, "this upload is meant for another server");
        }
        call.response().header(UploadProtocol.SERVER, name);
        Upload upload = new Upload(call);
        admit(upload);
        return upload.answer();
    }

    /** Call before the listener closes. Returns once the proxies have their answers. */
    @Override
    public void close() {
        List<Upload> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(uploads.values());
        }
        CountDownLatch answered = new CountDownLatch(open.size());
        for (Upload upload : open) {
            upload.channel.eventLoop().execute(upload::handBack);
            var unused = upload.channel.closeFuture().addListener(done -> answered.countDown());
        }
        if (!Uninterruptibles.awaitUninterruptibly(answered, TIMEOUT)) {
            LOG.warn("{} uploads did not end in time; their senders must repeat them", answered.getCount());
        }
    }

    private synchronized void admit(Upload upload) {
        if (closed) {
            throw new HttpError(503, "this server is stopping");
        }
        if (uploads.put(upload.channel, upload) == null) {
            var unused = upload.channel.closeFuture().addListener(done -> forget(upload.channel));
        }
    }

    private synchronized void forget(Channel channel) {
        uploads.remove(channel);
    }

    private synchronized int open() {
        return uploads.size();
    }

    private static final class Upload {
        private final PendingRequest call;
        private final Channel channel;

        /** Whoever sets this first decides: the upload is applied or it is handed back, never both. */
        private final AtomicBoolean decided = new AtomicBoolean();

        Upload(PendingRequest call) {
            this.call = call;
            AtomicReference<Channel> connected = new AtomicReference<>();
            call.request().withConnection(connection -> connected.set(connection.channel()));
            channel = Objects.requireNonNull(connected.get());
        }

        /** The answer is sent from the event loop, as is the head of a 379, so the two cannot cross. */
        Mono<ApiResponse> answer() {
            return call.reader()
                    .read(call.request().receive(), this::applyOrReturn)
                    .publishOn(Schedulers.fromExecutor(channel.eventLoop()))
                    .flatMap(answer -> call.response().hasSentHeaders() ? echo(answer.body()) : Mono.just(answer));
        }

        /** Once the head has gone, Reactor Netty sends a body only from a Flux: a Mono's it drops in silence. */
        private Mono<ApiResponse> echo(ByteString body) {
            return call.response()
                    .send(Flux.fromIterable(body.asReadOnlyByteBufferList()).map(Unpooled::wrappedBuffer))
                    .then()
                    .then(Mono.empty());
        }

        void handBack() {
            if (!call.response().hasSentHeaders() && decided.compareAndSet(false, true)) {
                LOG.info("Handing an unfinished upload back to the proxy at {}", channel.remoteAddress());
                var unused = call.response()
                        .status(UploadProtocol.PARTIAL_POST)
                        .chunkedTransfer(true)
                        .sendHeaders()
                        .then()
                        .subscribe(null, failure -> LOG.debug("The proxy has gone", failure));
            }
        }

        private ApiResponse applyOrReturn(ByteString body) {
            return decided.compareAndSet(false, true)
                    ? call.match().run(caller(), body)
                    : new ApiResponse(UploadProtocol.PARTIAL_POST, Map.of(), body);
        }

        /** Any operator can send the header, so the name that was checked stays beside the one that is claimed. */
        private Caller caller() {
            Caller proxy = call.caller();
            String claimed = call.request().requestHeaders().get(UploadProtocol.ON_BEHALF_OF);
            if (claimed == null || proxy.equals(Caller.UNRESTRICTED)) {
                return proxy;
            }
            String sender = InvalidValueException.printable(QueryStringDecoder.decodeComponent(claimed, UTF_8));
            return new Caller(sender + " via " + proxy.name(), proxy.rights(), proxy.services());
        }
    }
}
