package io.evenkeel.client.pick;

import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.Status;
import io.grpc.SynchronizationContext.ScheduledHandle;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection to each endpoint of the priority in use, and hands those that are ready to a {@link PickerFactory}. A change
 * of weights touches no connection. Everything runs in the channel's synchronization context.
 */
final class WeightedBalancer extends LoadBalancer {
    /** A machine that has vanished refuses nothing. The next priority stands in after this long, as in gRPC's xDS. */
    static final long FAILOVER_SECONDS = 10;

    /**
     * For the calls that are picking an endpoint as it leaves. gRPC's outlier detection forgets a connection once it is shut
     * down, and a call that has picked it then never ends.
     */
    private static final long LINGER_SECONDS = 1;

    private final Helper helper;
    private final PickerFactory pickers;
    private Map<List<SocketAddress>, Member> members = new LinkedHashMap<>();
    private List<List<Member>> priorities = List.of();
    private final Map<Member, ScheduledHandle> lingering = new HashMap<>();
    private final CallStats allCalls = new CallStats();
    private @Nullable ScheduledHandle failover;
    private @Nullable Integer maxRequests;

    WeightedBalancer(Helper helper, PickerFactory pickers) {
        this.helper = helper;
        this.pickers = pickers;
    }

    @Override
    public Status acceptResolvedAddresses(ResolvedAddresses resolved) {
        PickerConfig config =
                resolved.getLoadBalancingPolicyConfig() instanceof PickerConfig given ? given : PickerConfig.NONE;
        maxRequests = config.maxRequests();
        pickers.configure(config);
        Map<List<SocketAddress>, Member> former = members;
        members = new LinkedHashMap<>();
        Map<Integer, List<Member>> byPriority = new TreeMap<>();
        for (EquivalentAddressGroup group : resolved.getAddresses()) {
            if (!members.containsKey(group.getAddresses())) {
                Member member = Objects.requireNonNullElseGet(former.remove(group.getAddresses()), () -> join(group));
                member.weight = Math.max(
                        1, Objects.requireNonNullElse(group.getAttributes().get(Pickers.WEIGHT), 1));
                members.put(group.getAddresses(), member);
                int priority = Objects.requireNonNullElse(group.getAttributes().get(Pickers.PRIORITY), 0);
                byPriority.computeIfAbsent(priority, first -> new ArrayList<>()).add(member);
            }
        }
        priorities = List.copyOf(byPriority.values());
        Status outcome = members.isEmpty() ? noEndpoints() : Status.OK;
        publish();
        former.values().forEach(Member::leave);
        return outcome;
    }

    /** The last list stands. */
    @Override
    public void handleNameResolutionError(Status error) {
        if (members.isEmpty()) {
            fail(error);
        }
    }

    @Override
    public void shutdown() {
        cancelFailover();
        members.values().forEach(Member::close);
        members.clear();
        lingering.values().forEach(ScheduledHandle::cancel);
        List.copyOf(lingering.keySet()).forEach(Member::close);
    }

    private void publish() {
        Status trouble = noEndpoints();
        for (List<Member> priority : priorities) {
            priority.forEach(Member::connect);
            List<PickerFactory.Ready> ready = priority.stream()
                    .filter(member -> member.state == ConnectivityState.READY)
                    .map(Member::forPicker)
                    .toList();
            if (!ready.isEmpty()) {
                cancelFailover();
                SubchannelPicker picker = pickers.pickerFor(
                        ready,
                        priority.stream()
                                .filter(member -> member.state != ConnectivityState.READY && member.failure == null)
                                .map(Member::forPicker)
                                .toList());
                helper.updateBalancingState(
                        ConnectivityState.READY,
                        maxRequests == null ? picker : new LimitingPicker(picker, allCalls, maxRequests));
                return;
            }
            boolean last = priority.equals(priorities.get(priorities.size() - 1));
            if (priority.stream().anyMatch(member -> member.failure == null && (last || !member.overdue))) {
                if (!last) {
                    failOverLater(priority);
                }
                helper.updateBalancingState(
                        ConnectivityState.CONNECTING, new FixedResultPicker(PickResult.withNoResult()));
                return;
            }
            trouble = Objects.requireNonNullElse(priority.get(0).failure, trouble);
        }
        cancelFailover();
        fail(trouble);
    }

    private void failOverLater(List<Member> priority) {
        if (failover == null) {
            failover = after(FAILOVER_SECONDS, () -> {
                failover = null;
                priority.forEach(member -> member.overdue = true);
                publish();
            });
        }
    }

    private ScheduledHandle after(long seconds, Runnable task) {
        return helper.getSynchronizationContext()
                .schedule(task, seconds, TimeUnit.SECONDS, helper.getScheduledExecutorService());
    }

    private void cancelFailover() {
        if (failover != null) {
            failover.cancel();
            failover = null;
        }
    }

    private Status noEndpoints() {
        return Status.UNAVAILABLE.withDescription(helper.getAuthority() + " has no endpoints");
    }

    private void fail(Status status) {
        helper.updateBalancingState(
                ConnectivityState.TRANSIENT_FAILURE, new FixedResultPicker(PickResult.withError(status)));
    }

    private Member join(EquivalentAddressGroup group) {
        Member member = new Member(helper.createSubchannel(
                CreateSubchannelArgs.newBuilder().setAddresses(group).build()));
        member.subchannel.start(member);
        return member;
    }

    private final class Member implements SubchannelStateListener {
        final Subchannel subchannel;
        final CallStats calls = new CallStats();
        int weight = 1;
        ConnectivityState state = ConnectivityState.IDLE;
        /** Like {@link #overdue}, kept until the endpoint is ready, so that calls do not wait on each new attempt. */
        @Nullable
        Status failure;

        boolean overdue;

        Member(Subchannel subchannel) {
            this.subchannel = subchannel;
        }

        PickerFactory.Ready forPicker() {
            return new PickerFactory.Ready(subchannel, weight, calls);
        }

        void connect() {
            if (state == ConnectivityState.IDLE) {
                state = ConnectivityState.CONNECTING;
                subchannel.requestConnection();
            }
        }

        void leave() {
            state = ConnectivityState.SHUTDOWN;
            lingering.put(this, after(LINGER_SECONDS, this::close));
        }

        void close() {
            state = ConnectivityState.SHUTDOWN;
            lingering.remove(this);
            subchannel.shutdown();
        }

        @Override
        public void onSubchannelState(ConnectivityStateInfo info) {
            if (state == ConnectivityState.SHUTDOWN || info.getState() == ConnectivityState.SHUTDOWN) {
                return;
            }
            boolean wasReady = state == ConnectivityState.READY;
            boolean hadFailed = failure != null;
            state = info.getState();
            if (state == ConnectivityState.READY) {
                failure = null;
                overdue = false;
            } else if (state == ConnectivityState.TRANSIENT_FAILURE) {
                failure = info.getStatus();
            }
            if (state == ConnectivityState.IDLE || state == ConnectivityState.TRANSIENT_FAILURE) {
                // For a resolver that polls, such as DNS.
                helper.refreshNameResolution();
            }
            // A dead endpoint's further attempts change nothing, and a new picker costs a pass over all endpoints.
            boolean stillDown = state == ConnectivityState.CONNECTING
                    || (hadFailed && state == ConnectivityState.TRANSIENT_FAILURE);
            if (wasReady || !stillDown) {
                publish();
            }
        }
    }
}
