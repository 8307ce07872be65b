package io.evenkeel.sources;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Measures the load of endpoints, so that they need not report it. A measurement never adds an endpoint or changes its
 * state, and never blanks the figures of another source.
 */
@FunctionalInterface
public interface LoadSource {
    /**
     * Is called for every service that the worker runs, so it should cost nothing until the service's settings ask for
     * this source. Does not block. The listener may be called on any thread, and may block for as long as a round takes.
     */
    LoadSubscription subscribe(String service, Consumer<Measurement> listener);

    /** One service's measurements. It has one caller at a time. */
    interface LoadSubscription extends SourceSubscription {
        /**
         * Says what to measure from now on. Does not block.
         *
         * @param listed what an {@link EndpointSource} has found. It has no address that only a report registered, since
         *     whoever may report could then make the worker dial anything.
         */
        void update(ServiceConfig config, List<DiscoveredEndpoint> listed);

        /** Empty while the service does not use this source. It is asked every round, so it must be cheap. */
        default Optional<SourceStatus> status() {
            return Optional.empty();
        }
    }
}
