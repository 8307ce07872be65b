package io.evenkeel.app.admin.inspect;

import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts questions to the datacenter's workers. It connects to one when it is first asked, and apart from the reports'
 * connection, so that a large answer never delays those. Its monitor guards the roster and the channels.
 */
public final class Inspector implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Inspector.class);

    /** Someone is waiting for a page, which can be shown without one worker's figures. */
    private static final Duration DEADLINE = Duration.ofSeconds(2);

    private final Optional<Witness> local;
    private final Function<GroupMember, ManagedChannel> dial;
    private final Map<GroupMember, ManagedChannel> channels = new HashMap<>();
    private GroupView roster = GroupView.EMPTY;
    private @Nullable GroupMember self;

    /** {@code dial} must not block. */
    public Inspector(Optional<Witness> local, Function<GroupMember, ManagedChannel> dial) {
        this.local = local;
        this.dial = dial;
    }

    /** Names the worker in this process, which is asked without a connection. */
    public synchronized void beside(GroupMember worker) {
        self = worker;
    }

    public synchronized void onRoster(GroupView next) {
        roster = next;
        for (GroupMember worker : List.copyOf(channels.keySet())) {
            if (!next.members().contains(worker)) {
                channels.remove(worker).shutdownNow();
            }
        }
    }

    public synchronized GroupView roster() {
        return roster;
    }

    /** Empty if this process has no worker. */
    public <A> Optional<A> askHere(Question<A> question) {
        return local.map(question::putTo);
    }

    /** Blocks for a bounded time, and is empty if the worker does not answer. */
    public <A> Optional<A> ask(GroupMember worker, Question<A> question) {
        return Optional.ofNullable(ask(List.of(worker), any -> question).get(worker));
    }

    /** Asks them all at once, and blocks for a bounded time. Those that do not answer are left out. */
    public <A> Map<GroupMember, A> ask(List<GroupMember> workers, Function<GroupMember, Question<A>> questions) {
        Map<GroupMember, A> answers = new LinkedHashMap<>();
        Map<GroupMember, CompletableFuture<Optional<A>>> pending = new LinkedHashMap<>();
        List<GroupMember> here = new ArrayList<>();
        for (GroupMember worker : workers) {
            if (isSelf(worker)) {
                here.add(worker);
            } else {
                channel(worker).ifPresent(channel -> pending.put(worker, call(channel, questions.apply(worker))));
            }
        }
        here.forEach(worker -> askHere(questions.apply(worker)).ifPresent(answer -> answers.put(worker, answer)));
        pending.forEach((worker, call) -> call.join().ifPresent(answer -> answers.put(worker, answer)));
        return answers;
    }

    @Override
    public void close() {
        onRoster(GroupView.EMPTY);
    }

    private synchronized boolean isSelf(GroupMember worker) {
        return worker.equals(self);
    }

    /** Empty for a worker that has left, whose channel nothing would close, or whose address cannot be read. */
    private synchronized Optional<ManagedChannel> channel(GroupMember worker) {
        return roster.members().contains(worker) && !worker.address().isEmpty()
                ? Optional.of(channels.computeIfAbsent(worker, dial))
                : Optional.empty();
    }

    private static <A> CompletableFuture<Optional<A>> call(ManagedChannel channel, Question<A> question) {
        CompletableFuture<Optional<A>> answer = new CompletableFuture<>();
        var call = channel.newCall(
                Inspection.<A>method(question.getClass()), CallOptions.DEFAULT.withDeadlineAfter(DEADLINE));
        Futures.addCallback(
                ClientCalls.futureUnaryCall(call, question),
                new FutureCallback<>() {
                    @Override
                    public void onSuccess(@Nullable A value) {
                        answer.complete(Optional.ofNullable(value));
                    }

                    @Override
                    public void onFailure(Throwable cause) {
                        LOG.debug("{} did not answer a question", channel.authority(), cause);
                        // People pace these calls. gRPC's own backoff would grow to two minutes.
                        channel.resetConnectBackoff();
                        answer.complete(Optional.empty());
                    }
                },
                MoreExecutors.directExecutor());
        return answer;
    }
}
