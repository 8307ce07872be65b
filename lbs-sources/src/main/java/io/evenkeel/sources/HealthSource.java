package io.evenkeel.sources;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds which of a service's listed endpoints are unfit for traffic. They stay in the table, out of rotation. */
@FunctionalInterface
public interface HealthSource {
    /**
     * Is called for every service that the worker runs, so it should cost nothing until the service's settings ask for it.
     * Does not block.
     *
     * @param published the last owner's table. What is unhealthy there must stay so until it is seen to be well.
     * @param onChange is run on any thread, never within a call to the subscription, and may block for as long as a round takes
     */
    HealthSubscription subscribe(String service, @Nullable RoutingTable published, Runnable onChange);

    interface HealthSubscription extends SourceSubscription {
        /** As for a {@link LoadSource}. It may change {@link #unhealthy} before it returns. */
        void update(ServiceConfig config, List<DiscoveredEndpoint> listed);

        Set<Address> unhealthy();
    }
}
