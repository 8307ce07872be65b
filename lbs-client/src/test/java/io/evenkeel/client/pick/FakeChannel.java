package io.evenkeel.client.pick;

import io.grpc.Attributes;
import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancer.CreateSubchannelArgs;
import io.grpc.LoadBalancer.SubchannelPicker;
import io.grpc.LoadBalancer.SubchannelStateListener;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The channel as a load balancer sees it. Connections and timers do only what the test tells them. */
final class FakeChannel extends LoadBalancer.Helper implements AutoCloseable {
    final List<Connection> connections = new ArrayList<>();
    ConnectivityState state = ConnectivityState.IDLE;
    SubchannelPicker picker;

    private final SynchronizationContext context = new SynchronizationContext((thread, error) -> {
        throw new AssertionError(error);
    });
    private final List<Runnable> timers = new ArrayList<>();
    private final ScheduledExecutorService scheduler = new ScheduledThreadPoolExecutor(1) {
        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            timers.add(task);
            return super.schedule(() -> {}, 1, TimeUnit.DAYS);
        }
    };

    static EquivalentAddressGroup endpoint(String name, int weight, int priority) {
        return new EquivalentAddressGroup(
                InetSocketAddress.createUnresolved(name, 1),
                Attributes.newBuilder()
                        .set(Pickers.WEIGHT, weight)
                        .set(Pickers.PRIORITY, priority)
                        .build());
    }

    Connection to(String name) {
        return connections.stream()
                .filter(connection -> connection.name.equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The synchronization context skips those that were cancelled. */
    void fireTimers() {
        List<Runnable> due = List.copyOf(timers);
        timers.clear();
        due.forEach(Runnable::run);
    }

    @Override
    public Connection createSubchannel(CreateSubchannelArgs args) {
        InetSocketAddress address =
                (InetSocketAddress) args.getAddresses().get(0).getAddresses().get(0);
        Connection connection = new Connection(address.getHostString());
        connections.add(connection);
        return connection;
    }

    @Override
    public void updateBalancingState(ConnectivityState state, SubchannelPicker picker) {
        this.state = state;
        this.picker = picker;
    }

    @Override
    public void refreshNameResolution() {}

    @Override
    public SynchronizationContext getSynchronizationContext() {
        return context;
    }

    @Override
    public ScheduledExecutorService getScheduledExecutorService() {
        return scheduler;
    }

    @Override
    public ManagedChannel createOobChannel(EquivalentAddressGroup group, String authority) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String getAuthority() {
        return "cart";
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
    }

    static final class Connection extends LoadBalancer.Subchannel {
        final String name;
        int dials;
        boolean closed;
        private SubchannelStateListener listener;

        Connection(String name) {
            this.name = name;
        }

        void becomes(ConnectivityState state) {
            listener.onSubchannelState(
                    state == ConnectivityState.TRANSIENT_FAILURE
                            ? ConnectivityStateInfo.forTransientFailure(
                                    Status.UNAVAILABLE.withDescription(name + " refused"))
                            : ConnectivityStateInfo.forNonError(state));
        }

        @Override
        public void start(SubchannelStateListener listener) {
            this.listener = listener;
        }

        @Override
        public void requestConnection() {
            dials++;
        }

        @Override
        public void shutdown() {
            closed = true;
        }

        @Override
        public Attributes getAttributes() {
            return Attributes.EMPTY;
        }
    }
}
