package io.evenkeel.core.datacenter;

import io.evenkeel.api.Endpoint;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.sources.SourceSubscription;
import io.grpc.ManagedChannel;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The other datacenters that this worker was told of. */
public final class PeerDatacenters {
    private static final Logger LOG = LoggerFactory.getLogger(PeerDatacenters.class);

    private final Map<String, PeerDatacenter> peers = new HashMap<>();

    /**
     * Dials nobody until a service needs it.
     *
     * @param workers by datacenter, channels to any of its workers' xDS listeners
     * @param self how this process appears among a peer's clients
     * @param thread a single one
     */
    public PeerDatacenters(
            Map<String, List<ManagedChannel>> workers,
            String self,
            ScheduledExecutorService thread,
            MeterRegistry meters) {
        workers.forEach((datacenter, channels) ->
                peers.put(datacenter, new PeerDatacenter(datacenter, channels, self, thread, meters)));
    }

    /**
     * Tells the listener the endpoints in rotation there, whenever that datacenter says; none if it has no such service.
     * While it cannot be reached, nothing is told. Does not block. A service has one listener at a time.
     */
    public SourceSubscription follow(String datacenter, String service, Consumer<List<Endpoint>> listener) {
        PeerDatacenter peer = peers.get(datacenter);
        if (peer == null) {
            LOG.warn(
                    "{}: its file sends traffic to datacenter {}, which this worker cannot ask; add --peer {}=HOST:PORT",
                    service,
                    datacenter,
                    datacenter);
            // Nobody would ever take away what an earlier owner learned there.
            listener.accept(List.of());
            return SourceSubscription.NONE;
        }
        return peer.follow(service, listener);
    }

    /** Tells the listener how busy a service is there, if that datacenter answers. Does not block. */
    void askLoad(String datacenter, String service, Consumer<DatacenterLoad> listener) {
        PeerDatacenter peer = peers.get(datacenter);
        if (peer != null) {
            peer.askLoad(service, listener);
        }
    }
}
