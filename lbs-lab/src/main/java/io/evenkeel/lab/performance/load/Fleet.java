package io.evenkeel.lab.performance.load;

import com.google.common.net.InetAddresses;
import com.google.common.primitives.SignedBytes;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Timestamp;
import com.google.protobuf.WireFormat;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.io.Closeable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Endpoints that report over gRPC streams at an even pace. They differ in capacity by up to 30%, and each one's load is
 * its weight over its capacity, with 3% of noise. So once it {@link #follow}s its weights, the loop is closed.
 */
public final class Fleet implements Closeable {
    private static final Duration TICK = Duration.ofMillis(2);
    private static final int FIRST_PORT = 8000;
    private static final int MAX_REPORT_BYTES = 2 + Byte.MAX_VALUE;
    /** Batches are encoded here, at a fifth of what building their messages would take from the servers' cores. */
    private static final MethodDescriptor<byte[], ReportAck> STREAM_REPORTS =
            LoadReportingGrpc.getStreamReportsMethod().toBuilder(
                            new Verbatim(),
                            LoadReportingGrpc.getStreamReportsMethod().getResponseMarshaller())
                    .build();

    private static final MethodDescriptor<byte[], ReportAck> REPORT = LoadReportingGrpc.getReportMethod().toBuilder(
                    new Verbatim(), STREAM_REPORTS.getResponseMarshaller())
            .build();

    /**
     * How many endpoints there are, and how they report.
     *
     * @param batch reports in one message
     * @param streams each on a connection of its own
     * @param unary whether each message is a call of its own on that connection, as those of agents are
     */
    public record Shape(int services, int endpointsEach, Duration interval, int batch, int streams, boolean unary) {
        public Shape(int services, int endpointsEach, Duration interval, int batch, int streams) {
            this(services, endpointsEach, interval, batch, streams, false);
        }

        public int endpoints() {
            return services * endpointsEach;
        }
    }

    private final Shape shape;
    private final SplittableRandom random = new SplittableRandom(1);
    /** The fields that are the same in all of an endpoint's reports, encoded. */
    private final byte[][] identities;

    private final int[] ports;
    private final double[] capacities;
    private final AtomicIntegerArray weights;
    private final Queue<Integer> leaving = new ConcurrentLinkedQueue<>();
    private final List<ManagedChannel> channels = new ArrayList<>();
    private final List<ClientCallStreamObserver<byte[]>> streams = new ArrayList<>();
    private final Thread thread = new Thread(this::run, "fleet");
    private final LongAdder accepted = new LongAdder();
    private volatile boolean closed;
    private volatile @Nullable Throwable failure;

    public Fleet(HostPort server, Shape shape) {
        this.shape = shape;
        capacities = random.doubles(shape.endpoints(), 0.7, 1.3).toArray();
        weights = new AtomicIntegerArray(shape.endpoints());
        identities = new byte[shape.endpoints()][];
        ports = new int[shape.endpoints()];
        for (int i = 0; i < shape.endpoints(); i++) {
            weights.set(i, Endpoint.MEAN_WEIGHT);
            rename(i);
        }
        for (int i = 0; i < shape.streams(); i++) {
            ManagedChannel channel = NettyChannelBuilder.forAddress(server.host(), server.port())
                    .usePlaintext()
                    .directExecutor()
                    .disableRetry()
                    .flowControlWindow(1 << 20)
                    .build();
            channels.add(channel);
            if (!shape.unary()) {
                streams.add((ClientCallStreamObserver<byte[]>) ClientCalls.asyncBidiStreamingCall(
                        channel.newCall(STREAM_REPORTS, CallOptions.DEFAULT), new Acks()));
            }
        }
        thread.setDaemon(true);
        thread.start();
    }

    /** Subscribes to every service, as its callers would. */
    public void follow(Swarm swarm) {
        swarm.connect(
                IntStream.range(0, shape.services())
                        .mapToObj(service -> new Subscriber(
                                Subscriber.Protocol.SOTW,
                                "caller-" + service,
                                List.of(Services.name(service)),
                                this::reweigh))
                        .toList(),
                10);
    }

    /** One caller for each service, which reports its calls to the endpoints that there are now. */
    public ReportingClients reportCalls(HostPort xds) {
        int each = shape.endpointsEach();
        return new ReportingClients(
                xds,
                Node.getDefaultInstance(),
                shape.services(),
                service -> Map.of(
                        Services.name(service),
                        IntStream.range(service * each, (service + 1) * each)
                                .mapToObj(this::address)
                                .toList()),
                0);
    }

    /** An endpoint falls silent for good, and one with a new address takes its place. */
    public void replace(int endpoint) {
        leaving.add(endpoint);
    }

    /** The reports that the server has acknowledged. */
    public long accepted() {
        if (failure != null) {
            throw new IllegalStateException("a report stream failed", failure);
        }
        return accepted.sum();
    }

    @Override
    public void close() {
        closed = true;
        Uninterruptibles.joinUninterruptibly(thread);
        channels.forEach(ManagedChannel::shutdownNow);
    }

    /** What a stream has no room for is not sent at all, as a real reporter would not. */
    private void run() {
        long start = System.nanoTime();
        double nanosPerBatch = (double) shape.interval().toNanos() * shape.batch() / shape.endpoints();
        for (long batch = 0; !closed; LockSupport.parkNanos(TICK.toNanos())) {
            for (Integer endpoint; (endpoint = leaving.poll()) != null; ) {
                rename(endpoint);
            }
            for (; !closed && (double) batch * nanosPerBatch < (double) (System.nanoTime() - start); batch++) {
                int turn = (int) (batch % channels.size());
                if (shape.unary()) {
                    ClientCalls.asyncUnaryCall(
                            channels.get(turn).newCall(REPORT, CallOptions.DEFAULT.withDeadlineAfter(Lab.PATIENCE)),
                            batch(batch * shape.batch()),
                            new Acks());
                } else if (streams.get(turn).isReady()) {
                    streams.get(turn).onNext(batch(batch * shape.batch()));
                }
            }
        }
    }

    private void rename(int endpoint) {
        ports[endpoint]++;
        identities[endpoint] = LoadReport.newBuilder()
                .setService(Services.name(endpoint / shape.endpointsEach()))
                .setAddress(address(endpoint))
                .setHostname("host-" + endpoint)
                .setZone("zone-" + endpoint % 3)
                .build()
                .toByteArray();
    }

    /** Neighbours in a batch are of different services, as they are on a real proxy. */
    private byte[] batch(long first) {
        byte[] time = LoadReport.newBuilder()
                .setTime(timestamp(Instant.now()))
                .build()
                .toByteArray();
        ByteBuffer batch = ByteBuffer.allocate(shape.batch() * MAX_REPORT_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (long turn = first; turn < first + shape.batch(); turn++) {
            int place = (int) (turn % shape.endpoints());
            int endpoint = place % shape.services() * shape.endpointsEach() + place / shape.services();
            double share = (double) weights.get(endpoint) / Endpoint.MEAN_WEIGHT;
            double load = share / capacities[endpoint] * (1 + 0.03 * random.nextGaussian());
            batch.put(tag(ReportBatch.REPORTS_FIELD_NUMBER, WireFormat.WIRETYPE_LENGTH_DELIMITED));
            int length = batch.position();
            batch.put((byte) 0).put(identities[endpoint]);
            figure(batch, LoadReport.CPU_FIELD_NUMBER, 0.5 * load);
            figure(batch, LoadReport.INFLIGHT_FIELD_NUMBER, 8 * load);
            figure(batch, LoadReport.RPS_FIELD_NUMBER, 400 * share);
            figure(batch, LoadReport.EPS_FIELD_NUMBER, 0);
            batch.put(time).put(length, SignedBytes.checkedCast(batch.position() - length - 1));
        }
        return Arrays.copyOf(batch.array(), batch.position());
    }

    private static Timestamp timestamp(Instant time) {
        return Timestamp.newBuilder()
                .setSeconds(time.getEpochSecond())
                .setNanos(time.getNano())
                .build();
    }

    private static void figure(ByteBuffer report, int field, double value) {
        report.put(tag(field, WireFormat.WIRETYPE_FIXED64)).putDouble(value);
    }

    private static byte tag(int field, int type) {
        return (byte) (field << 3 | type);
    }

    private void reweigh(Fields assignment) {
        while (assignment.next()) {
            if (assignment.number() == ClusterLoadAssignment.ENDPOINTS_FIELD_NUMBER) {
                for (Fields locality = assignment.message(); locality.next(); ) {
                    if (locality.number() == LocalityLbEndpoints.LB_ENDPOINTS_FIELD_NUMBER) {
                        LbEndpoint row = locality.parse(LbEndpoint.parser());
                        String ip = row.getEndpoint()
                                .getAddress()
                                .getSocketAddress()
                                .getAddress();
                        weights.set(
                                InetAddresses.coerceToInteger(InetAddresses.forString(ip)) & 0xffffff,
                                row.getLoadBalancingWeight().getValue());
                    }
                }
            }
        }
    }

    private String address(int endpoint) {
        return ip(endpoint) + ":" + (FIRST_PORT + ports[endpoint]);
    }

    private static String ip(int endpoint) {
        return InetAddresses.fromInteger(10 << 24 | endpoint).getHostAddress();
    }

    private final class Acks implements StreamObserver<ReportAck> {
        @Override
        public void onNext(ReportAck ack) {
            accepted.add(ack.getAccepted());
        }

        @Override
        public void onError(Throwable cause) {
            failure = cause;
        }

        @Override
        public void onCompleted() {}
    }
}
