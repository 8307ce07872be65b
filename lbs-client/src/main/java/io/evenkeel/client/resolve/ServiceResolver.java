package io.evenkeel.client.resolve;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.LibraryNames;
import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.Status;
import io.grpc.StatusOr;
import io.grpc.SynchronizationContext;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives one channel its service's endpoints, or those of its fallback while there are none. */
final class ServiceResolver extends NameResolver {
    private static final Logger LOG = LoggerFactory.getLogger(ControlPlane.class);

    /** Until the control plane selects a picker. gRPC's own default would put all of a fallback's load on one address. */
    private static final Map<String, ?> FIRST_CONFIG = Map.of(
            "loadBalancingConfig",
            List.of(Map.of(LibraryNames.WEIGHTED_ROUND_ROBIN, Map.of()), Map.of("round_robin", Map.of())));

    private final ChannelTarget target;
    private final Args args;
    private final Supplier<ControlPlane> open;
    private final Consumer<ControlPlane> release;
    private final Optional<Supplier<NameResolver>> newFallback;
    private @Nullable Running running;

    ServiceResolver(ChannelTarget target, Args args, Supplier<ControlPlane> open, Consumer<ControlPlane> release) {
        this.target = target;
        this.args = args;
        this.open = open;
        this.release = release;
        newFallback = target.fallback().map(this::resolverOf);
        // A mistyped fallback must show when the channel is built, and not on the day that it is needed.
        newFallback.ifPresent(fallback -> fallback.get().shutdown());
    }

    @Override
    public String getServiceAuthority() {
        return target.service();
    }

    @Override
    public void start(Listener2 channel) {
        running = new Running(channel, open.get());
        running.start();
    }

    /** The control plane pushes. Only a fallback may need asking. */
    @Override
    public void refresh() {
        if (running != null && running.fallback != null) {
            running.fallback.resolver.refresh();
        }
    }

    @Override
    public void shutdown() {
        if (running != null) {
            running.stop();
            running = null;
        }
    }

    private Supplier<NameResolver> resolverOf(URI uri) {
        NameResolverProvider provider = args.getNameResolverRegistry().getProviderForScheme(uri.getScheme());
        if (provider == null || ResolverProvider.SCHEME.equals(uri.getScheme())) {
            throw new InvalidValueException("fallback", uri, "a target of another scheme that gRPC knows, such as dns");
        }
        return () -> Objects.requireNonNull(provider.newNameResolver(uri, args));
    }

    /** All of its state belongs to the channel's synchronization context. */
    private final class Running implements XdsSession.Watcher {
        private final Listener2 channel;
        private final ControlPlane controlPlane;
        private final SynchronizationContext context = args.getSynchronizationContext();
        private Map<String, ?> serviceConfig = FIRST_CONFIG;
        private SynchronizationContext.@Nullable ScheduledHandle fallbackTimer;
        private @Nullable Fallback fallback;
        private boolean stopped;

        Running(Listener2 channel, ControlPlane controlPlane) {
            this.channel = channel;
            this.controlPlane = controlPlane;
        }

        void start() {
            if (newFallback.isPresent()) {
                fallbackTimer = context.schedule(
                        () -> fallBack("the control plane has not answered"),
                        controlPlane.fallbackAfter().toNanos(),
                        TimeUnit.NANOSECONDS,
                        args.getScheduledExecutorService());
            }
            controlPlane.session().watch(target.name(), this);
        }

        void stop() {
            stopped = true;
            stopWaiting();
            endFallback();
            controlPlane.session().unwatch(target.name(), this);
            release.accept(controlPlane);
        }

        @Override
        public void answered(List<EquivalentAddressGroup> endpoints, Optional<Map<String, ?>> config) {
            unlessStopped(() -> {
                stopWaiting();
                serviceConfig = config.orElse(serviceConfig);
                if (endpoints.isEmpty() && newFallback.isPresent()) {
                    fallBack("the control plane has no endpoints for it");
                    return;
                }
                if (fallback != null) {
                    LOG.info("{}: calls go to the control plane's endpoints", target.name());
                }
                endFallback();
                give(endpoints);
            });
        }

        @Override
        public void unanswered(Status why) {
            unlessStopped(() -> {
                if (newFallback.isPresent()) {
                    fallBack(String.valueOf(why.getDescription()));
                } else {
                    channel.onError(why);
                }
            });
        }

        private void unlessStopped(Runnable task) {
            context.execute(() -> {
                if (!stopped) {
                    task.run();
                }
            });
        }

        private Status give(List<EquivalentAddressGroup> endpoints) {
            return channel.onResult2(ResolutionResult.newBuilder()
                    .setAddressesOrError(StatusOr.fromValue(endpoints))
                    .setServiceConfig(args.getServiceConfigParser().parseServiceConfig(serviceConfig))
                    .build());
        }

        private void stopWaiting() {
            if (fallbackTimer != null) {
                fallbackTimer.cancel();
            }
        }

        private void fallBack(String why) {
            if (fallback == null) {
                LOG.warn(
                        "{}: calls go to {}; {}",
                        target.name(),
                        target.fallback().orElseThrow(),
                        why);
                fallback = new Fallback(newFallback.orElseThrow().get());
                fallback.resolver.start(fallback);
            }
        }

        private void endFallback() {
            if (fallback != null) {
                fallback.ended = true;
                fallback.resolver.shutdown();
                fallback = null;
            }
        }

        /** Passes on the addresses alone. The service's settings stay in force. */
        private final class Fallback extends Listener2 {
            final NameResolver resolver;
            boolean ended;
            private boolean resolved;

            Fallback(NameResolver resolver) {
                this.resolver = resolver;
            }

            @Override
            public void onResult(ResolutionResult result) {
                context.execute(() -> onResult2(result));
            }

            @Override
            public void onError(Status error) {
                onResult(ResolutionResult.newBuilder()
                        .setAddressesOrError(StatusOr.fromStatus(error))
                        .build());
            }

            @Override
            public Status onResult2(ResolutionResult result) {
                StatusOr<List<EquivalentAddressGroup>> addresses = result.getAddressesOrError();
                if (ended) {
                    return Status.OK;
                }
                if (addresses.hasValue()) {
                    resolved = true;
                    return give(addresses.getValue());
                }
                if (!resolved) {
                    // Or the channel would keep the endpoints that the control plane has withdrawn.
                    give(List.of());
                }
                channel.onError(addresses.getStatus());
                return addresses.getStatus();
            }
        }
    }
}
