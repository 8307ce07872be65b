package io.evenkeel.core.status;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.UncheckedExecutionException;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the datacenter's workers. It connects to one when it is first asked, and apart from the reports' connection, so that
 * a large answer never delays those. Its monitor guards the list of workers and the channels.
 */
public final class StatusClient implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusClient.class);

    /** Someone is waiting for a page, which can be shown without one worker's figures. */
    private static final Duration DEADLINE = Duration.ofSeconds(2);

    /** A listing has many pages, each a wait for the rounds of many services, and is read by scripts. */
    private static final Duration LISTING_DEADLINE = Duration.ofSeconds(10);

    private final Optional<StatusService> local;
    private final Function<GroupMember, ManagedChannel> dial;
    private final Map<GroupMember, ManagedChannel> channels = new HashMap<>();
    private GroupView workers = GroupView.EMPTY;
    private volatile @Nullable GroupMember self;

    /** {@code dial} must not block. */
    public StatusClient(Optional<StatusService> local, Function<GroupMember, ManagedChannel> dial) {
        this.local = local;
        this.dial = dial;
    }

    /** Names the worker in this process, which is asked without a connection. */
    public void setLocalWorker(GroupMember worker) {
        self = worker;
    }

    public synchronized void onWorkers(GroupView next) {
        workers = next;
        for (GroupMember worker : List.copyOf(channels.keySet())) {
            if (!next.members().contains(worker)) {
                channels.remove(worker).shutdownNow();
            }
        }
    }

    public synchronized GroupView view() {
        return workers;
    }

    /** Empty if this process has no worker. */
    public <Q, A> Optional<A> askHere(StatusMethod<Q, A> method, Q query) {
        return local.map(service -> method.handler().apply(service, query));
    }

    /** Asks them all at once, and blocks for a bounded time. Those that do not answer are left out. */
    public <Q, A> Map<GroupMember, A> askAll(List<GroupMember> asked, StatusMethod<Q, A> method, Q query) {
        Map<GroupMember, Supplier<Optional<A>>> pending = Maps.toMap(asked, worker -> ask(worker, method, query));
        Map<GroupMember, A> answers = new LinkedHashMap<>();
        pending.forEach((worker, call) -> call.get().ifPresent(answer -> answers.put(worker, answer)));
        return answers;
    }

    /** Does not block. The result waits a bounded time for the answer, and is empty if the worker gives none. */
    public <Q, A> Supplier<Optional<A>> ask(GroupMember worker, StatusMethod<Q, A> method, Q query) {
        if (worker.equals(self)) {
            return () -> askHere(method, query);
        }
        ManagedChannel channel = channel(worker);
        if (channel == null) {
            return Optional::empty;
        }
        Duration deadline = method.equals(StatusMethod.LIST_LOADS) ? LISTING_DEADLINE : DEADLINE;
        MethodDescriptor<Q, A> plain = method.descriptor();
        MethodDescriptor<Q, A> counted = plain.toBuilder(
                        plain.getRequestMarshaller(),
                        new CountedAnswer<>(plain.getResponseMarshaller(), Reservation.current()))
                .build();
        Future<A> answer = ClientCalls.futureUnaryCall(
                channel.newCall(counted, CallOptions.DEFAULT.withDeadlineAfter(deadline)), query);
        return () -> await(answer, channel);
    }

    /** Like {@link #ask}, for a small answer that no thread is to wait for. This process's own is made on {@code here}. */
    <Q, A> ListenableFuture<A> askLater(GroupMember worker, StatusMethod<Q, A> method, Q query, Executor here) {
        if (worker.equals(self)) {
            return Futures.submit(() -> askHere(method, query).orElseThrow(), here);
        }
        ManagedChannel channel = channel(worker);
        return channel == null
                ? Futures.immediateFailedFuture(Status.UNAVAILABLE.asException())
                : ClientCalls.futureUnaryCall(
                        channel.newCall(method.descriptor(), CallOptions.DEFAULT.withDeadlineAfter(DEADLINE)), query);
    }

    @Override
    public void close() {
        onWorkers(GroupView.EMPTY);
    }

    /** Null for a worker that has left, whose channel nothing would close, or whose address cannot be read. */
    private synchronized @Nullable ManagedChannel channel(GroupMember worker) {
        try {
            return workers.members().contains(worker) ? channels.computeIfAbsent(worker, dial) : null;
        } catch (IllegalArgumentException e) {
            LOG.debug("Cannot dial {}", worker.name(), e);
            return null;
        }
    }

    private static <A> Optional<A> await(Future<A> answer, ManagedChannel channel) {
        try {
            return Optional.ofNullable(Futures.getUnchecked(answer));
        } catch (UncheckedExecutionException e) {
            // It is this process that lacks the room, so the worker must not be shown as down.
            Throwables.throwIfInstanceOf(Throwables.getRootCause(e), NoRoomException.class);
            LOG.debug("{} did not answer", channel.authority(), e);
            // People pace these calls. gRPC's own backoff would grow to two minutes.
            channel.resetConnectBackoff();
            return Optional.empty();
        }
    }

    /** Reserves an answer's memory, for the request that asked, before it is parsed. */
    private record CountedAnswer<A>(MethodDescriptor.Marshaller<A> parser, Reservation memory)
            implements MethodDescriptor.Marshaller<A> {
        @Override
        public InputStream stream(A answer) {
            return parser.stream(answer);
        }

        @Override
        public A parse(InputStream answer) {
            try {
                memory.grow(MemoryCosts.PARSING_FACTOR * answer.available());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return parser.parse(answer);
        }
    }
}
