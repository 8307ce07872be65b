package io.evenkeel.sources;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.util.List;

/** Finds the endpoints of services that do not register by reporting. When it fails it says nothing, so its last list stands. */
@FunctionalInterface
public interface EndpointSource {
    /**
     * Tells the listener the whole list once it is known, and again when it changes. Does not block. The listener may be
     * called before this returns, and once more after the subscription is closed.
     *
     * @param discovery if it is not this source's kind, the listener is never called
     * @param published the endpoints in the routing DB, which stand in for what cannot be looked up
     */
    SourceSubscription follow(String service, Discovery discovery, List<Endpoint> published, ListListener listener);

    @FunctionalInterface
    interface ListListener {
        void listed(List<DiscoveredEndpoint> endpoints);

        /** What should list the endpoints does not exist. Only the caller knows whether it used to, or is misspelt. */
        default void missing() {}

        /** A server that left the list is gone for good, and not just unready. {@code instance} is its fingerprint. */
        default void deleted(Address address, int instance) {}

        /** Whether an endpoint that is listed before its labels are known could get traffic that it must not. Any thread may ask. */
        default boolean needsLabels() {
            return false;
        }
    }
}
