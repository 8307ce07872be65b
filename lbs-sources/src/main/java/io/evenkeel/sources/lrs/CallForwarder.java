package io.evenkeel.sources.lrs;

import io.evenkeel.api.Calls;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.proto.v1.CallBatch;
import io.evenkeel.proto.v1.ServiceCalls;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/** Sums the load reports of one worker's clients, and sends each service's to its owner. Its monitor guards the sums. */
public final class CallForwarder {
    public static final Duration PERIOD = Duration.ofMillis(500);

    /** A batch that has reached this is closed. One service's calls alone stay under what a worker takes. */
    private static final int BATCH_BYTES = 1 << 20;

    private final long sender = ThreadLocalRandom.current().nextLong();
    private final ServedServices services;
    private final MemoryBudget memory;
    private final Counter noRoom;
    private final Counter undelivered;
    private Map<String, CallSums> sums = new HashMap<>();
    private long reserved;

    /** The way to one worker. It is the same object for as long as that is there. */
    @FunctionalInterface
    public interface OwnerLink {
        /** Completes in bounded time. */
        CompletionStage<?> send(CallBatch batch);
    }

    public CallForwarder(ServedServices services, MemoryBudget memory, MeterRegistry meters) {
        this.services = services;
        this.memory = memory;
        noRoom = meters.counter("evenkeel.lrs.dropped", "reason", "memory");
        undelivered = meters.counter("evenkeel.lrs.dropped", "reason", "undelivered");
    }

    /** Sends what has come since the last call. Run it every {@link #PERIOD}. */
    public void flush(Function<String, Optional<OwnerLink>> ownerOf) {
        Map<OwnerLink, List<ServiceCalls>> byOwner = new HashMap<>();
        take().forEach((service, sum) -> ownerOf.apply(service)
                .ifPresentOrElse(
                        owner -> byOwner.computeIfAbsent(owner, first -> new ArrayList<>())
                                .add(sum.toProto()
                                        .setService(service)
                                        .setFollowers(services.followers(service))
                                        .build()),
                        undelivered::increment));
        byOwner.forEach(this::send);
    }

    /** Takes one report on one service. {@code calls} are its rows' outcomes. */
    synchronized void add(String service, double seconds, List<EndpointCounts> rows, List<Calls> calls) {
        if (!rows.isEmpty() && !memory.hasRoomFor(MemoryCosts.CALLED_ENDPOINT * rows.size())) {
            noRoom.increment();
            return;
        }
        CallSums sum = sums.computeIfAbsent(service, first -> new CallSums());
        int before = sum.endpoints.size();
        sum.cover(seconds, seconds);
        for (int i = 0; i < rows.size(); i++) {
            sum.add(rows.get(i).address(), rows.get(i).open() * seconds, calls.get(i));
        }
        long more = MemoryCosts.CALLED_ENDPOINT * (sum.endpoints.size() - before);
        if (more > 0) {
            memory.take(more);
            reserved += more;
        }
    }

    /** Takes one report on one service, from a client that counts by bands. */
    synchronized void addBanded(String service, double seconds) {
        CallSums sum = sums.computeIfAbsent(service, first -> new CallSums());
        sum.cover(seconds, seconds);
        sum.banded = true;
    }

    synchronized void ignore(String service, String caller) {
        sums.computeIfAbsent(service, first -> new CallSums()).ignore(caller);
    }

    private synchronized Map<String, CallSums> take() {
        Map<String, CallSums> taken = sums;
        sums = new HashMap<>();
        memory.give(reserved);
        reserved = 0;
        return taken;
    }

    private void send(OwnerLink owner, List<ServiceCalls> all) {
        for (int next = 0; next < all.size(); ) {
            CallBatch.Builder batch = CallBatch.newBuilder().setSender(sender);
            int bytes = 0;
            do {
                bytes += all.get(next).getSerializedSize();
                batch.addServices(all.get(next++));
            } while (next < all.size() && bytes + all.get(next).getSerializedSize() <= BATCH_BYTES);
            int size = batch.getServicesCount();
            var unused = owner.send(batch.build()).whenComplete((ack, failure) -> {
                if (failure != null) {
                    undelivered.increment(size);
                }
            });
        }
    }
}
