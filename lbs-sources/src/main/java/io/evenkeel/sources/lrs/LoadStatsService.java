package io.evenkeel.sources.lrs;

import com.google.common.collect.Comparators;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.envoyproxy.envoy.service.load_stats.v3.LoadReportingServiceGrpc;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsRequest;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsResponse;
import io.grpc.BindableService;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Serves Envoy's Load Reporting Service. Its monitor guards the list of streams, and is taken after a stream's. */
public final class LoadStatsService implements BindableService {
    // Open requests are one instant's count, so a few clients must report often. Many make up for that by their number.
    private static final Duration SHORTEST_PERIOD = Duration.ofSeconds(1);
    static final Duration LONGEST_PERIOD = Duration.ofSeconds(5);

    /** For each stream, which costs this worker; and each service, which costs an Envoy that takes them all. */
    private static final Duration PERIOD_FOR_EACH = Duration.ofMillis(5);

    /** Well above the time between an owner's questions about its clients. */
    private static final Duration IDLE_AFTER = Duration.ofMinutes(2);

    final ServedServices services;
    final CallForwarder forwarder;
    final LongSupplier clock;
    final Counter reports;
    final Counter ignored;

    private final BiFunction<ServerCall<?, ?>, Metadata, Supplier<ClientCredential>> credentials;
    private final int maxStreams;
    private final SetMultimap<String, LoadStatsStream> byPeer = HashMultimap.create(16, 1);

    /**
     * @param credentials gives the way to find a call's, which is asked at each report, since rights change
     * @param clock monotonic nanoseconds
     */
    public LoadStatsService(
            ServedServices services,
            CallForwarder forwarder,
            BiFunction<ServerCall<?, ?>, Metadata, Supplier<ClientCredential>> credentials,
            int maxStreams,
            LongSupplier clock,
            MeterRegistry meters) {
        this.services = services;
        this.forwarder = forwarder;
        this.credentials = credentials;
        this.maxStreams = maxStreams;
        this.clock = clock;
        reports = meters.counter("evenkeel.lrs.reports");
        ignored = meters.counter("evenkeel.lrs.dropped", "reason", "no_right");
        meters.gauge("evenkeel.lrs.streams", this, LoadStatsService::count);
    }

    @Override
    public ServerServiceDefinition bindService() {
        MethodDescriptor<LoadStatsRequest, LoadStatsResponse> plain =
                LoadReportingServiceGrpc.getStreamLoadStatsMethod();
        MethodDescriptor<LoadStatsReport, LoadStatsResponse> skimmed = plain.toBuilder(
                        LoadStatsReport.MARSHALLER, plain.getResponseMarshaller())
                .build();
        return ServerServiceDefinition.builder(ServiceDescriptor.newBuilder(LoadReportingServiceGrpc.SERVICE_NAME)
                        .setSchemaDescriptor(plain.getSchemaDescriptor())
                        .addMethod(skimmed)
                        .build())
                .addMethod(skimmed, this::open)
                .build();
    }

    /** Whether the client at this address reports its calls, and has made none to the service of late. */
    public boolean isIdle(String peer, String service) {
        List<LoadStatsStream> streams;
        synchronized (this) {
            streams = List.copyOf(byPeer.get(peer));
        }
        long since = clock.getAsLong() - IDLE_AFTER.toNanos();
        return !streams.isEmpty() && streams.stream().noneMatch(stream -> stream.hasCalledSince(service, since));
    }

    /** For each open stream, the way to end it. */
    public synchronized List<Runnable> streamEnds() {
        Status stopping = Status.UNAVAILABLE.withDescription("this worker is stopping");
        return byPeer.values().stream()
                .<Runnable>map(stream -> () -> stream.end(stopping))
                .toList();
    }

    synchronized void forget(LoadStatsStream stream) {
        byPeer.remove(stream.peer(), stream);
    }

    private synchronized int count() {
        return byPeer.size();
    }

    private synchronized ServerCall.Listener<LoadStatsReport> open(
            ServerCall<LoadStatsReport, LoadStatsResponse> call, Metadata headers) {
        if (count() >= maxStreams) {
            call.close(
                    Status.RESOURCE_EXHAUSTED.withDescription("this worker has its limit of " + maxStreams
                            + " streams of load reports; add workers, or raise --max-streams"),
                    new Metadata());
            return new ServerCall.Listener<>() {};
        }
        Duration period = Comparators.min(
                LONGEST_PERIOD,
                Comparators.max(SHORTEST_PERIOD, PERIOD_FOR_EACH.multipliedBy((long) count() + services.size())));
        LoadStatsStream stream = new LoadStatsStream(this, call, credentials.apply(call, headers), period);
        byPeer.put(stream.peer(), stream);
        call.request(1);
        return stream;
    }
}
