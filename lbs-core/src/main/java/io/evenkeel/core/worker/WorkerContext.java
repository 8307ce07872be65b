package io.evenkeel.core.worker;

import io.evenkeel.api.Address;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.core.datacenter.PeerDatacenters;
import io.evenkeel.db.Folder;
import io.evenkeel.sources.EndpointSource;
import io.evenkeel.sources.HealthSource;
import io.evenkeel.sources.LoadSource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * What a worker's services share.
 *
 * @param storeHasHadFiles false for a store that is new or wiped, until an aggregator has written to it
 * @param clock monotonic nanoseconds
 * @param rounds runs control rounds, which never block
 * @param writes runs writes to the routing DB, which do; each service has at most one of each kind queued or running
 */
public record WorkerContext(
        Folder<RoutingTable> tables,
        Folder<Set<Address>> drains,
        Folder<Long> removals,
        BooleanSupplier storeHasHadFiles,
        Strategies strategies,
        List<EndpointSource> endpointSources,
        List<LoadSource> loadSources,
        HealthSource health,
        String datacenter,
        PeerDatacenters peers,
        LongSupplier clock,
        ScheduledExecutorService rounds,
        Executor writes) {}
