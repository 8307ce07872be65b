package io.evenkeel.lab.picking;

import io.evenkeel.client.pick.Pickers;
import io.evenkeel.lab.harness.Lab;
import io.grpc.Attributes;
import io.grpc.ConnectivityState;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancer.Helper;
import io.grpc.LoadBalancer.ResolvedAddresses;
import io.grpc.LoadBalancer.SubchannelPicker;
import io.grpc.LoadBalancerProvider;
import io.grpc.LoadBalancerRegistry;
import io.grpc.ManagedChannel;
import io.grpc.NameResolver.ConfigOrError;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.inprocess.InProcessSocketAddress;
import io.grpc.util.ForwardingLoadBalancer;
import io.grpc.util.ForwardingLoadBalancerHelper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A real channel to servers in this JVM, under any policy that gRPC knows, whose picker can be called directly. */
final class TappedChannel implements AutoCloseable {
    /** How a stock xDS client follows our weights: a weighted draw among localities of one endpoint each. */
    private static final String BY_LOCALITY = "weighted_target_experimental";

    private static final String TAP = "tap";
    private static final String LOCALITY = "one_endpoint";

    private final List<Server> servers = new ArrayList<>();
    private final List<EquivalentAddressGroup> endpoints = new ArrayList<>();
    private final List<LoadBalancerProvider> providers = new ArrayList<>();
    private final ManagedChannel channel;
    private volatile @Nullable SubchannelPicker picker;

    TappedChannel(String policy, int[] weights) throws IOException {
        Map<String, Object> localities = new HashMap<>();
        for (int i = 0; i < weights.length; i++) {
            String name = InProcessServerBuilder.generateName();
            servers.add(InProcessServerBuilder.forName(name)
                    .directExecutor()
                    .build()
                    .start());
            endpoints.add(new EquivalentAddressGroup(
                    new InProcessSocketAddress(name),
                    Attributes.newBuilder().set(Pickers.WEIGHT, weights[i]).build()));
            localities.put(
                    name,
                    Map.of(
                            "weight",
                            (double) weights[i],
                            "childPolicy",
                            List.of(Map.of(LOCALITY, Map.of("index", (double) i)))));
        }
        Map<String, ?> config = policy.equals(BY_LOCALITY) ? Map.of("targets", localities) : Map.of();
        register(
                LOCALITY,
                provider("round_robin")::newLoadBalancer,
                (resolved, own) -> resolved.setAddresses(
                                List.of(endpoints.get(((Number) Objects.requireNonNull(own.get("index"))).intValue())))
                        .setLoadBalancingPolicyConfig(null));
        Object parsed = provider(policy).parseLoadBalancingPolicyConfig(config).getConfig();
        register(
                TAP,
                helper -> provider(policy).newLoadBalancer(tapping(helper)),
                (resolved, own) -> resolved.setAddresses(endpoints).setLoadBalancingPolicyConfig(parsed));
        channel = InProcessChannelBuilder.forName("unused")
                .defaultServiceConfig(Map.of("loadBalancingConfig", List.of(Map.of(TAP, Map.of()))))
                .build();
    }

    /** Connects, and returns the latest picker. */
    SubchannelPicker picker() {
        Lab.await("a picker").until(() -> channel.getState(true) == ConnectivityState.READY);
        return Objects.requireNonNull(picker);
    }

    @Override
    public void close() {
        channel.shutdownNow();
        servers.forEach(Server::shutdownNow);
        providers.forEach(LoadBalancerRegistry.getDefaultRegistry()::deregister);
    }

    private Helper tapping(Helper helper) {
        return new ForwardingLoadBalancerHelper() {
            @Override
            protected Helper delegate() {
                return helper;
            }

            @Override
            public void updateBalancingState(ConnectivityState state, SubchannelPicker next) {
                picker = next;
                helper.updateBalancingState(state, next);
            }
        };
    }

    private static LoadBalancerProvider provider(String name) {
        return Objects.requireNonNull(LoadBalancerRegistry.getDefaultRegistry().getProvider(name), name);
    }

    /** Adds a policy that edits what the resolver said, with its own config in hand, and leaves the rest to another. */
    private void register(
            String name,
            Function<Helper, LoadBalancer> child,
            BiFunction<ResolvedAddresses.Builder, Map<?, ?>, ResolvedAddresses.Builder> edit) {
        LoadBalancerProvider provider = new LoadBalancerProvider() {
            @Override
            public boolean isAvailable() {
                return true;
            }

            @Override
            public int getPriority() {
                return 5;
            }

            @Override
            public String getPolicyName() {
                return name;
            }

            @Override
            public ConfigOrError parseLoadBalancingPolicyConfig(Map<String, ?> config) {
                return ConfigOrError.fromConfig(config);
            }

            @Override
            public LoadBalancer newLoadBalancer(Helper helper) {
                LoadBalancer balancer = child.apply(helper);
                return new ForwardingLoadBalancer() {
                    @Override
                    protected LoadBalancer delegate() {
                        return balancer;
                    }

                    @Override
                    public Status acceptResolvedAddresses(ResolvedAddresses resolved) {
                        Map<?, ?> own = (Map<?, ?>) Objects.requireNonNull(resolved.getLoadBalancingPolicyConfig());
                        return balancer.acceptResolvedAddresses(
                                edit.apply(resolved.toBuilder(), own).build());
                    }
                };
            }
        };
        providers.add(provider);
        LoadBalancerRegistry.getDefaultRegistry().register(provider);
    }
}
