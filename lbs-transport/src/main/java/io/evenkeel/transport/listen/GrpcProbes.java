package io.evenkeel.transport.listen;

import io.grpc.ServerServiceDefinition;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** gRPC's standard health and reflection services. */
public final class GrpcProbes {
    /** Needs no credentials, as Kubernetes' probes have none. Health's Watch holds a stream, so it does need them. */
    static final String OPEN_METHOD = "grpc.health.v1.Health/Check";

    private GrpcProbes() {}

    /** Health follows {@code /readyz}: serving once {@code ready} completes, and until the listener closes. */
    public static GrpcListener.Offer addTo(GrpcListener.Offer offer, CompletableFuture<Void> ready) {
        HealthStatusManager health = new HealthStatusManager();
        List<String> names = new ArrayList<>(List.of(HealthStatusManager.SERVICE_NAME_ALL_SERVICES));
        offer.services()
                .forEach(service -> names.add(service.getServiceDescriptor().getName()));
        names.forEach(name -> health.setStatus(name, ServingStatus.NOT_SERVING));
        var unused = ready.thenRun(() -> names.forEach(name -> health.setStatus(name, ServingStatus.SERVING)));

        List<ServerServiceDefinition> services = new ArrayList<>(offer.services());
        services.add(health.getHealthService().bindService());
        services.add(ProtoReflectionServiceV1.newInstance().bindService());
        AtomicBoolean draining = new AtomicBoolean();
        return new GrpcListener.Offer(
                services,
                offer.rightByMethod(),
                offer.maxMessage(),
                () -> {
                    if (!draining.getAndSet(true)) {
                        health.enterTerminalState();
                    }
                    return offer.streamEnds().get();
                },
                offer.quickMethods());
    }
}
