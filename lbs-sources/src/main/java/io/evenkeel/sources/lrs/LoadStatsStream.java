package io.evenkeel.sources.lrs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterStats;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsResponse;
import io.evenkeel.api.Calls;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One client's load reports. Its monitor guards the call and the ledgers. */
final class LoadStatsStream extends ServerCall.Listener<LoadStatsReport> {
    /** gRPC's first report after an outage covers all of it, and is no news. */
    private static final int STALE_PERIODS = 3;

    /** A report lacks the localities that had no call. */
    private static final Duration BANDS_REMEMBERED = Duration.ofMinutes(1);

    private final LoadStatsService service;
    private final ServerCall<LoadStatsReport, LoadStatsResponse> call;
    private final Supplier<ClientCredential> credential;
    private final Duration period;

    /** The call's own, which lasts as long. */
    private final Reservation memory = Reservation.current();

    /** By cluster, for those that it has called. */
    private final Map<String, CallLedger> ledgers = new HashMap<>();

    /** By service, when it last said that it had. */
    private final Map<String, Long> calledAt = new HashMap<>();

    /** Likewise, when it last counted a band of endpoints. */
    private final Map<String, Long> bandedAt = new HashMap<>(0);

    /** A hash of its host and its node's id, which may be of any length. Null until its first message. */
    private @Nullable Long self;

    private boolean closed;

    LoadStatsStream(
            LoadStatsService service,
            ServerCall<LoadStatsReport, LoadStatsResponse> call,
            Supplier<ClientCredential> credential,
            Duration period) {
        this.service = service;
        this.call = call;
        this.credential = credential;
        this.period = period;
    }

    /** The client's address, which tells its connection from others. */
    String peer() {
        return String.valueOf(remote()).replace("/", "");
    }

    synchronized boolean hasCalledSince(String name, long time) {
        Long last = calledAt.get(name);
        return last != null && last - time >= 0;
    }

    @Override
    public synchronized void onMessage(LoadStatsReport report) {
        if (closed) {
            return;
        }
        if (self == null) {
            String host = remote() instanceof InetSocketAddress socket ? socket.getHostString() : "";
            self = hash(host + " " + report.nodeId());
            askForReports();
        }
        ClientCredential caller = credential.get();
        long client = caller.name().isEmpty() ? self : hash(caller.name());
        try {
            report.clusters().forEach(cluster -> take(cluster, caller, client));
            service.reports.increment();
            call.request(1);
        } catch (NoRoomException e) {
            end(e.toStatus());
        }
    }

    @Override
    public void onHalfClose() {
        end(Status.OK);
    }

    @Override
    public synchronized void onCancel() {
        closed = true;
        service.forget(this);
    }

    synchronized void end(Status status) {
        if (!closed) {
            onCancel();
            call.close(status, new Metadata());
        }
    }

    /** Go reads only the first answer, so this one is for good. */
    private void askForReports() {
        LoadStatsResponse.Builder ask =
                LoadStatsResponse.newBuilder().setSendAllClusters(true).setReportEndpointGranularity(true);
        ask.getLoadReportingIntervalBuilder().setSeconds(period.toSeconds()).setNanos(period.toNanosPart());
        call.sendHeaders(new Metadata());
        call.sendMessage(ask.build());
    }

    private void take(ClusterStats stats, ClientCredential caller, long client) {
        String cluster =
                stats.getClusterServiceName().isEmpty() ? stats.getClusterName() : stats.getClusterServiceName();
        String name = service.services.serviceOf(cluster);
        if (name == null) {
            return;
        }
        List<EndpointCounts> rows = EndpointCounts.of(stats);
        if (stats.getUpstreamLocalityStatsCount() > 0 && calledAt.put(name, service.clock.getAsLong()) == null) {
            memory.grow(MemoryCosts.SUBSCRIPTION);
        }
        double seconds = stats.hasLoadReportInterval()
                ? stats.getLoadReportInterval().getSeconds()
                        + stats.getLoadReportInterval().getNanos() / 1e9
                : (double) period.toMillis() / 1000;
        if (!caller.mayReport().test(name)) {
            if (!rows.isEmpty()) {
                service.ignored.increment();
                service.forwarder.ignore(name, caller.name());
            }
        } else if (seconds > 0 && seconds <= STALE_PERIODS * LoadStatsService.LONGEST_PERIOD.toSeconds()) {
            if (countsBands(name, stats)) {
                service.forwarder.addBanded(name, seconds);
            } else {
                service.forwarder.add(
                        name, seconds, rows, rows.isEmpty() ? List.of() : settle(cluster, client, rows, seconds));
            }
        }
    }

    /** Its few endpoints outside any band are the lightest and the heaviest, and must not pass for their pool. */
    private boolean countsBands(String name, ClusterStats stats) {
        long now = service.clock.getAsLong();
        if (stats.getUpstreamLocalityStatsList().stream()
                .anyMatch(row -> row.getLocality().getSubZone().startsWith(Calls.BAND))) {
            bandedAt.put(name, now);
        }
        Long last = bandedAt.get(name);
        return last != null && now - last < BANDS_REMEMBERED.toNanos();
    }

    private List<Calls> settle(String cluster, long client, List<EndpointCounts> rows, double seconds) {
        long before = ledgers.containsKey(cluster) ? costOf(cluster) : 0;
        var calls = ledgers.computeIfAbsent(cluster, first -> new CallLedger()).settle(client, rows, seconds);
        long more = costOf(cluster) - before;
        if (more > 0) {
            memory.grow(more);
        } else if (more < 0) {
            memory.shrink(-more);
        }
        return calls;
    }

    private long costOf(String cluster) {
        return cluster.length()
                + MemoryCosts.SUBSCRIPTION
                        * (1 + Objects.requireNonNull(ledgers.get(cluster)).size());
    }

    private static long hash(String name) {
        return Hashing.farmHashFingerprint64().hashString(name, UTF_8).asLong();
    }

    private @Nullable SocketAddress remote() {
        return call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR);
    }
}
