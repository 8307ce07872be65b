package io.evenkeel.core.datacenter;

import io.evenkeel.api.Endpoint;
import io.evenkeel.sources.SourceSubscription;
import java.util.List;
import java.util.function.Consumer;

/** Follows a service in another datacenter. */
@FunctionalInterface
public interface RemoteEndpoints {
    /**
     * Tells the listener the endpoints in rotation there, whenever that datacenter says; none if it has no such service.
     * While it cannot be reached, nothing is told. Does not block. A service has one follower at a time.
     */
    SourceSubscription follow(String datacenter, String service, Consumer<List<Endpoint>> listener);
}
