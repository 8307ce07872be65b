package io.evenkeel.app.listen;

import static io.netty.handler.codec.http2.Http2FrameTypes.DATA;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.PING;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Bytes;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.access.CredentialOptions;
import io.evenkeel.app.access.Gate;
import io.evenkeel.app.access.GateOptions;
import io.evenkeel.app.access.Reloader;
import io.evenkeel.app.access.Right;
import io.grpc.CallOptions;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;

/** An echo service behind the shortcut, called by grpc-java and by a client that cuts its frames as it likes. */
class ShortcutsTest {
    private static final byte MALFORMED = -1;
    private static final byte FATAL = -2;

    private final AtomicInteger readByShortcut = new AtomicInteger();
    private final AtomicInteger writtenByShortcut = new AtomicInteger();
    private final MethodDescriptor<byte[], byte[]> echo = MethodDescriptor.newBuilder(new Counting(), new Counting())
            .setFullMethodName("test/Echo")
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .build();
    private final List<Echo> calls = new CopyOnWriteArrayList<>();
    private Sockets sockets;
    private GrpcListener listener;

    @BeforeTry
    void listen() {
        calls.clear();
        MeterRegistry meters = new SimpleMeterRegistry();
        Reloader reloader = new Reloader(meters);
        Gate gate = new GateOptions().load(new CredentialOptions().load(reloader), reloader, meters);
        ServerServiceDefinition service = ServerServiceDefinition.builder("test")
                .addMethod(echo, (call, headers) -> new Echo(call))
                .build();
        sockets = new Sockets(Map.of());
        listener = GrpcListener.forPushes(
                sockets,
                Binding.of("--xds", new HostPort("127.0.0.1", 0), gate, false),
                gate,
                new GrpcListener.Offer(List.of(service), method -> Right.READ, 1 << 20, List::of),
                method -> true);
    }

    @AfterTry
    void close() {
        listener.close();
        sockets.close();
    }

    /** Fails if a new gRPC or Netty has closed the shortcut, which would otherwise show only in the benchmark. */
    @Example
    void ordinaryMessagesTakeTheShortcutAndPingsInAnswerToThemAreNoAbuse() throws IOException {
        try (RawClient client = open(1 << 20, 1)) {
            for (byte i = 0; i < 20; i++) {
                client.send(DATA, 1, RawClient.message(i));
                assertThat(client.await(DATA).payload()).isEqualTo(RawClient.message(i));
                client.send(PING, 0, new byte[8]);
                client.await(PING);
            }
        }

        assertThat(readByShortcut).hasValue(20);
        assertThat(writtenByShortcut).hasValue(19);
    }

    @Property(seed = "1", tries = 25)
    void requestsArriveWholeAndInOrderHoweverTheyAreCutIntoFrames(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        ByteArrayOutputStream sent = new ByteArrayOutputStream();
        ByteArrayOutputStream echoed = new ByteArrayOutputStream();
        try (RawClient client = open(1 << 20, 1)) {
            for (int i = 0; i < 30; i++) {
                // A body that looks like a message of its own, so that a frame with just the body could be mistaken.
                byte[] inner = RawClient.message(content(random, random.nextInt(8)));
                byte[] one = RawClient.message(inner);
                byte[] bytes = random.nextBoolean() ? one : Bytes.concat(one, inner);
                int cut = random.nextInt(3) > 0 ? 0 : random.nextInt(8) > 0 ? 5 : random.nextInt(bytes.length);
                if (cut > 0) {
                    client.send(DATA, 1, Arrays.copyOf(bytes, cut));
                }
                client.send(DATA, 1, Arrays.copyOfRange(bytes, cut, bytes.length));
                sent.write(bytes);
            }
            while (echoed.size() < sent.size()) {
                echoed.write(client.await(DATA).payload());
            }
        }

        assertThat(echoed.toByteArray()).isEqualTo(sent.toByteArray());
    }

    /** grpc-java ends a connection that overruns a window or breaks a frame. */
    @Property(seed = "2", tries = 6)
    void responsesOfAnySizeKeepTheirOrderAndPrecedeTheEnd(@ForAll long seed, @ForAll boolean narrow) throws Exception {
        Random random = new Random(seed);
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        "127.0.0.1", listener.address().port())
                .usePlaintext()
                .flowControlWindow(narrow ? 1000 : 1 << 20)
                .build();
        try {
            List<Conversation> all = Stream.generate(() -> new Conversation(channel, random.nextInt(4) == 0))
                    .limit(8)
                    .toList();
            for (int i = 0; i < 400; i++) {
                int size = random.nextInt(20) == 0
                        ? random.nextInt(16_370, 16_390)
                        : random.nextInt(50) == 0 ? 100_000 : random.nextInt(3000);
                all.get(random.nextInt(all.size())).say(content(random, size));
                // From a thread that is not the connection's.
                calls.forEach(Echo::onReady);
            }
            all.forEach(conversation -> conversation.requests.onCompleted());
            for (Conversation conversation : all) {
                assertThat(conversation.heard.get(2, TimeUnit.MINUTES)).containsExactlyElementsOf(conversation.said);
            }
        } finally {
            channel.shutdownNow();
        }
    }

    @Example
    void aClientWhoseWindowIsFullIsSentNoMoreAndItsCallIsNotReady() throws IOException {
        byte[] message = RawClient.message(new byte[95]);
        try (RawClient client = open(3 * message.length, 1)) {
            for (int i = 0; i < 3; i++) {
                client.send(DATA, 1, message);
                client.await(DATA);
            }
            client.send(DATA, 1, message);
            client.send(DATA, 1, message);
            await().until(() -> calls.get(0).unsent() == 1);
            client.send(PING, 0, new byte[8]);

            assertThat(client.next().type()).isEqualTo(PING);

            client.widen(1, 2 * message.length);
            assertThat(client.await(DATA).payload()).isEqualTo(message);
            assertThat(client.await(DATA).payload()).isEqualTo(message);
        }
    }

    @Example
    void aMalformedRequestOrAFailureEndsItsOwnStreamAlone() throws IOException {
        try (RawClient client = open(1 << 20, 1, 3, 5)) {
            client.send(DATA, 1, RawClient.message(MALFORMED));
            assertThat(client.await(HEADERS).stream()).isEqualTo(1);
            client.send(DATA, 3, RawClient.message(FATAL));
            while (client.await(RST_STREAM).stream() != 3) {
                // The first stream may be reset too, after its trailers.
            }

            client.send(DATA, 5, RawClient.message((byte) 7));

            assertThat(client.await(DATA).stream()).isEqualTo(5);
            await().until(() -> calls.get(0).ended && calls.get(1).ended);
        }
    }

    @Example
    void nothingIsReadOfACallThatHasEnded() throws IOException {
        try (RawClient client = open(1 << 20, 1)) {
            await().until(() -> !calls.isEmpty());
            calls.get(0).onHalfClose();
            client.await(HEADERS);

            client.send(DATA, 1, RawClient.message((byte) 7));
            client.send(PING, 0, new byte[8]);
            client.await(PING);
        }

        assertThat(readByShortcut).hasValue(0);
    }

    private RawClient open(int window, int... streams) throws IOException {
        RawClient client = new RawClient(listener.address(), window);
        for (int stream : streams) {
            client.call(stream, "/" + echo.getFullMethodName());
        }
        return client;
    }

    private static byte[] content(Random random, int size) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i++) {
            bytes[i] = (byte) random.nextInt(100);
        }
        return bytes;
    }

    /** Sends only when the call is ready, as an xDS stream does. */
    private final class Echo extends ServerCall.Listener<byte[]> {
        private final ServerCall<byte[], byte[]> call;
        private final Queue<byte[]> unsent = new ArrayDeque<>();
        private boolean begun;
        private boolean closing;
        volatile boolean ended;

        Echo(ServerCall<byte[], byte[]> call) {
            this.call = call;
            calls.add(this);
        }

        synchronized int unsent() {
            return unsent.size();
        }

        @Override
        public synchronized void onMessage(byte[] request) {
            if (request.length > 0 && request[0] == FATAL) {
                throw new IllegalStateException("as the test asked");
            }
            unsent.add(request);
            onReady();
        }

        @Override
        public synchronized void onHalfClose() {
            closing = true;
            onReady();
        }

        @Override
        public synchronized void onReady() {
            while (!unsent.isEmpty() && call.isReady()) {
                if (!begun) {
                    begun = true;
                    call.sendHeaders(new Metadata());
                }
                call.sendMessage(unsent.remove());
            }
            if (closing && unsent.isEmpty()) {
                closing = false;
                call.close(Status.OK, new Metadata());
            }
        }

        @Override
        public void onCancel() {
            ended = true;
        }

        @Override
        public void onComplete() {
            ended = true;
        }
    }

    private final class Conversation implements StreamObserver<byte[]> {
        final List<byte[]> said = new ArrayList<>();
        final CompletableFuture<List<byte[]>> heard = new CompletableFuture<>();
        final StreamObserver<byte[]> requests;
        private final List<byte[]> responses = new ArrayList<>();

        Conversation(ManagedChannel channel, boolean compressed) {
            CallOptions options = compressed ? CallOptions.DEFAULT.withCompression("gzip") : CallOptions.DEFAULT;
            requests = ClientCalls.asyncBidiStreamingCall(channel.newCall(echo, options), this);
        }

        void say(byte[] request) {
            said.add(request);
            requests.onNext(request);
        }

        @Override
        public void onNext(byte[] response) {
            responses.add(response);
        }

        @Override
        public void onError(Throwable cause) {
            heard.completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {
            heard.complete(responses);
        }
    }

    /** Tells the shortcut from gRPC by the streams that it is given. */
    private final class Counting implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public byte[] parse(InputStream message) {
            readByShortcut.addAndGet(message instanceof ByteBufInputStream ? 1 : 0);
            try {
                byte[] bytes = message.readAllBytes();
                if (bytes.length > 0 && bytes[0] == MALFORMED) {
                    throw Status.INVALID_ARGUMENT.asRuntimeException();
                }
                return bytes;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public InputStream stream(byte[] message) {
            return new Source(message);
        }
    }

    private final class Source extends ByteArrayInputStream implements KnownLength, Drainable {
        Source(byte[] bytes) {
            super(bytes);
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            writtenByShortcut.addAndGet(target instanceof ByteBufOutputStream ? 1 : 0);
            return (int) transferTo(target);
        }
    }
}
