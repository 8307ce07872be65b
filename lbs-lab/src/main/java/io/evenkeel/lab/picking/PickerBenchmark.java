package io.evenkeel.lab.picking;

import io.evenkeel.api.LibraryNames;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ClientStreamTracer;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.SubchannelPicker;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.IOException;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * One pick among endpoints whose weights span 1:4, with two calls in flight for each endpoint. gRPC's own weighted round
 * robin gets no load reports, so its weights are equal, which is its best case. With {@code -t 2}, threads share the picker.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 4, time = 1)
@Fork(1)
@SuppressWarnings("NullAway.Init")
public class PickerBenchmark {
    @Param({
        LibraryNames.WEIGHTED_ROUND_ROBIN,
        LibraryNames.P2C,
        "round_robin",
        "weighted_round_robin",
        "least_request_experimental",
        "weighted_target_experimental"
    })
    public String policy;

    @Param("1000")
    public int endpoints;

    /** For {@code weighted_target_experimental}: whether endpoints share localities, as those of a large service do. */
    @Param("true")
    public boolean banded;

    private TappedChannel channel;
    private SubchannelPicker picker;

    @Setup
    public void connect() throws IOException {
        channel = new TappedChannel(
                policy, new SplittableRandom(1).ints(endpoints, 4_000, 16_000).toArray(), banded);
        Caller args = new Caller();
        Lab.await("every endpoint to be picked").until(() -> {
            picker = channel.picker();
            return Stream.generate(() -> picker.pickSubchannel(args).getSubchannel())
                            .limit(50L * endpoints)
                            .filter(Objects::nonNull)
                            .distinct()
                            .count()
                    == endpoints;
        });
    }

    @TearDown
    public void close() {
        channel.close();
    }

    @Benchmark
    public PickResult pick(Caller caller) {
        return picker.pickSubchannel(caller);
    }

    /** Adds the policy's bookkeeping: the call begins, and the oldest one ends. */
    @Benchmark
    public PickResult pickAndTrack(Caller caller) {
        return caller.begin(picker.pickSubchannel(caller));
    }

    /** One thread's calls in flight. */
    @State(Scope.Thread)
    public static class Caller extends PickSubchannelArgs {
        private final Metadata headers = new Metadata();
        private final ClientStreamTracer.StreamInfo info =
                ClientStreamTracer.StreamInfo.newBuilder().build();
        private @Nullable ClientStreamTracer[] open = {};
        private int oldest;

        @Setup
        public void fill(PickerBenchmark shared) {
            open = new ClientStreamTracer[2 * shared.endpoints];
            for (int i = 0; i < open.length; i++) {
                begin(shared.pick(this));
            }
        }

        PickResult begin(PickResult result) {
            ClientStreamTracer.Factory tracers = result.getStreamTracerFactory();
            if (tracers != null) {
                ClientStreamTracer ended = open[oldest];
                if (ended != null) {
                    ended.streamClosed(Status.OK);
                }
                ClientStreamTracer tracer = tracers.newClientStreamTracer(info, headers);
                tracer.streamCreated(Attributes.EMPTY, headers);
                tracer.outboundHeaders();
                open[oldest] = tracer;
                oldest = oldest + 1 == open.length ? 0 : oldest + 1;
            }
            return result;
        }

        @Override
        public CallOptions getCallOptions() {
            return CallOptions.DEFAULT;
        }

        @Override
        public Metadata getHeaders() {
            return headers;
        }

        @Override
        public MethodDescriptor<?, ?> getMethodDescriptor() {
            return LoadReportingGrpc.getReportMethod();
        }
    }
}
