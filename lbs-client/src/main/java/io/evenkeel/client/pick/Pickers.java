package io.evenkeel.client.pick;

import io.evenkeel.api.LibraryNames;
import io.grpc.Attributes;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancerProvider;
import io.grpc.NameResolver.ConfigOrError;
import io.grpc.Status;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/** The providers, which gRPC finds by itself, and the attributes of an address group that they read. */
public final class Pickers {
    /** From 1 up. Without it, an endpoint weighs 1. */
    public static final Attributes.Key<Integer> WEIGHT = Attributes.Key.create("io.evenkeel.weight");

    /** Endpoints with a higher number stand in while none with a lower one can be reached. Without it, 0. */
    public static final Attributes.Key<Integer> PRIORITY = Attributes.Key.create("io.evenkeel.priority");

    private Pickers() {}

    /** Each endpoint in turn, as often as its weight says. */
    public static final class WeightedRoundRobin extends Provider {
        public WeightedRoundRobin() {
            super(LibraryNames.WEIGHTED_ROUND_ROBIN, RoundRobinPickerFactory::new);
        }
    }

    /** The less busy of two endpoints drawn by weight. */
    public static final class PowerOfTwoChoices extends Provider {
        public PowerOfTwoChoices() {
            super(
                    LibraryNames.P2C,
                    () -> ready -> new TwoChoicesPicker(
                            ready, () -> ThreadLocalRandom.current().nextLong()));
        }
    }

    /** The endpoint that has the call's key. */
    public static final class Affinity extends Provider {
        public Affinity() {
            super(LibraryNames.AFFINITY, AffinityPickerFactory::new);
        }
    }

    private abstract static class Provider extends LoadBalancerProvider {
        private static final int USUAL_PRIORITY = 5;

        private final String name;
        private final Supplier<PickerFactory> pickers;

        Provider(String name, Supplier<PickerFactory> pickers) {
            this.name = name;
            this.pickers = pickers;
        }

        @Override
        public boolean isAvailable() {
            return true;
        }

        @Override
        public int getPriority() {
            return USUAL_PRIORITY;
        }

        @Override
        public String getPolicyName() {
            return name;
        }

        @Override
        public ConfigOrError parseLoadBalancingPolicyConfig(Map<String, ?> config) {
            try {
                return ConfigOrError.fromConfig(PickerConfig.of(config));
            } catch (IllegalArgumentException e) {
                return ConfigOrError.fromError(Status.UNAVAILABLE
                        .withDescription("lbs-client is too old for " + config)
                        .withCause(e));
            }
        }

        @Override
        public LoadBalancer newLoadBalancer(LoadBalancer.Helper helper) {
            return new WeightedBalancer(helper, pickers.get());
        }
    }
}
