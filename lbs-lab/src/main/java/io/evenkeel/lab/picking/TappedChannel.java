package io.evenkeel.lab.picking;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.client.pick.Pickers;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.WeightBands;
import io.evenkeel.control.routing.WeightBands.Band;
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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A real channel to servers in this JVM, under any policy that gRPC knows, whose picker can be called directly. */
final class TappedChannel implements AutoCloseable {
    /** How a stock xDS client follows our weights: a weighted draw among localities, and round robin within each. */
    private static final String BY_LOCALITY = "weighted_target_experimental";

    private static final String TAP = "tap";
    private static final String LOCALITY = "locality";

    private final List<Server> servers = new ArrayList<>();
    private final List<EquivalentAddressGroup> endpoints = new ArrayList<>();
    private final List<LoadBalancerProvider> providers = new ArrayList<>();
    private final ManagedChannel channel;
    private volatile @Nullable SubchannelPicker picker;

    /** Unless {@code banded}, each endpoint has a locality of its own, as in a small service. */
    TappedChannel(String policy, int[] weights, boolean banded) throws IOException {

        for (int i = 0; i < weights.length; i++) {
            String name = InProcessServerBuilder.generateName();
            servers.add(InProcessServerBuilder.forName(name)
                    .directExecutor()
                    .build()
                    .start());
            endpoints.add(new EquivalentAddressGroup(
                    new InProcessSocketAddress(name),
                    Attributes.newBuilder().set(Pickers.WEIGHT, weights[i]).build()));
        }
        Map<String, ?> config = policy.equals(BY_LOCALITY) ? Map.of("targets", localities(weights, banded)) : Map.of();
        register(
                LOCALITY,
                provider("round_robin")::newLoadBalancer,
                (resolved, own) -> resolved.setAddresses(((List<?>) Objects.requireNonNull(own.get("rows")))
                                .stream()
                                        .map(row -> endpoints.get(((Number) row).intValue()))
                                        .toList())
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

    private static Map<String, Object> localities(int[] weights, boolean banded) {
        List<Target> targets = IntStream.range(0, weights.length)
                .mapToObj(i ->
                        new Target(Endpoint.active(Address.parse("127.0.0.1:" + (i + 1)), weights[i]), "", weights[i]))
                .toList();
        Map<Address, Band> bands =
                banded ? WeightBands.of(new Assignment(List.of(targets)), ClientSettings.DEFAULTS, 0) : Map.of();
        ListMultimap<String, Integer> rows = ArrayListMultimap.create();
        for (int i = 0; i < weights.length; i++) {
            Band band = bands.get(targets.get(i).endpoint().address());
            rows.put(band == null ? "endpoint " + i : band.name(), i);
        }
        return Maps.transformValues(
                rows.asMap(),
                members -> Map.of(
                        "weight",
                        members.stream().mapToDouble(i -> weights[i]).sum(),
                        "childPolicy",
                        List.of(Map.of(
                                LOCALITY,
                                Map.of(
                                        "rows",
                                        members.stream()
                                                .map(Integer::doubleValue)
                                                .toList())))));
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
