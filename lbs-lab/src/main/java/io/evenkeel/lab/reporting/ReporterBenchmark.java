package io.evenkeel.lab.reporting;

import io.evenkeel.client.report.Reporter;
import io.evenkeel.client.report.RequestMeter;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/**
 * What the reporter adds to a request, while it reports to a proxy that is not there. Every object escapes, as it does in
 * a server. With {@code -t 2}, threads share the reporter.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
@Fork(1)
public class ReporterBenchmark {
    private final Reporter reporter = Reporter.builder(Ports.free().toString(), "bench", "127.0.0.1:8080")
            .drainTimeout(Duration.ZERO)
            .build();
    private final ServerInterceptor interceptor = reporter.interceptor();
    private final Timer timer = new SimpleMeterRegistry().timer("requests");

    @Setup
    public void start() {
        reporter.start();
    }

    @TearDown
    public void stop() {
        reporter.close();
    }

    @Benchmark
    public void plainApi(Blackhole hole) {
        try (RequestMeter.Request request = reporter.requests().begin()) {
            hole.consume(request);
        }
    }

    @Benchmark
    public void grpcInterceptor(Call call, Blackhole hole) {
        ServerCall.Listener<ReportBatch> listener = interceptor.interceptCall(call, call.metadata, call);
        hole.consume(listener);
        listener.onMessage(ReportBatch.getDefaultInstance());
        listener.onHalfClose();
        call.handled.close(Status.OK, call.metadata);
        listener.onComplete();
    }

    /** For scale: what many servers already spend on each request. */
    @Benchmark
    public long micrometerTimer(Blackhole hole) {
        Timer.Sample sample = Timer.start();
        hole.consume(sample);
        return sample.stop(timer);
    }

    /** A call and its handler, which do nothing. */
    @State(Scope.Thread)
    public static class Call extends ServerCall<ReportBatch, ReportAck>
            implements ServerCallHandler<ReportBatch, ReportAck> {
        private final Metadata metadata = new Metadata();
        private final Listener<ReportBatch> listener = new Listener<>() {};
        private ServerCall<ReportBatch, ReportAck> handled = this;

        @Override
        public Listener<ReportBatch> startCall(ServerCall<ReportBatch, ReportAck> call, Metadata headers) {
            handled = call;
            return listener;
        }

        @Override
        public MethodDescriptor<ReportBatch, ReportAck> getMethodDescriptor() {
            return LoadReportingGrpc.getReportMethod();
        }

        @Override
        public void request(int messages) {}

        @Override
        public void sendHeaders(Metadata headers) {}

        @Override
        public void sendMessage(ReportAck message) {}

        @Override
        public void close(Status status, Metadata trailers) {}

        @Override
        public boolean isCancelled() {
            return false;
        }
    }
}
