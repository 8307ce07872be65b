package io.evenkeel.sources.lrs;

import io.evenkeel.api.Measurement;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.proto.v1.CallBatch;
import io.evenkeel.proto.v1.ServiceCalls;
import io.evenkeel.sources.LoadSource;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Measures the endpoints of the services that this worker owns, by what every worker's clients have said of their calls. */
public final class ClientCallSource implements LoadSource {
    final MemoryBudget memory;
    final LongSupplier clock;
    final Counter noRoom;
    final Map<String, ClientCallSubscription> subscriptions = new ConcurrentHashMap<>();

    /** {@code clock} gives monotonic nanoseconds. */
    public ClientCallSource(MemoryBudget memory, LongSupplier clock, MeterRegistry meters) {
        this.memory = memory;
        this.clock = clock;
        noRoom = meters.counter("evenkeel.lrs.dropped", "reason", "memory");
    }

    @Override
    public LoadSubscription subscribe(String service, Consumer<Measurement> listener) {
        ClientCallSubscription subscription = new ClientCallSubscription(this, service, listener);
        subscriptions.put(service, subscription);
        return subscription;
    }

    /** Passes over services that this worker does not run. It waits for a round that one of the others is running. */
    public void accept(CallBatch batch) {
        for (ServiceCalls calls : batch.getServicesList()) {
            ClientCallSubscription subscription = subscriptions.get(calls.getService());
            if (subscription != null) {
                subscription.accept(batch.getSender(), calls);
            }
        }
    }
}
