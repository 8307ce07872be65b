package io.evenkeel.sources.health;

import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.sources.dial.BodyReader;
import io.evenkeel.sources.dial.Destination;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.dial.EndpointDialer;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.StreamObserver;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import java.time.Duration;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Makes single probes, each on a new connection. One that passes gives nothing, and one that fails gives the reason. */
record Prober(EndpointClient client, EndpointDialer dialer, Scheduler timer) {
    Mono<String> probe(Destination to, HealthCheckSettings check) {
        Duration timeout = check.timeout();
        return Mono.defer(() -> check.http()
                        .map(path -> http(to, path))
                        .or(() -> check.grpc().map(service -> grpc(to, service, timeout)))
                        .orElseGet(() -> client.connect(to).then(Mono.empty())))
                .timeout(timeout, timer)
                .onErrorResume(failure -> Mono.just(EndpointClient.explain(failure, timeout)));
    }

    /** A redirect passes, as it does for Kubernetes and HAProxy, and is not followed. The body is not read. */
    private Mono<String> http(Destination to, String path) {
        return client.get(to, path, EmptyHttpHeaders.INSTANCE, BodyReader.NONE)
                .map(response -> response.status().code())
                .filter(status -> status >= 400)
                .map(status -> "it answered " + status);
    }

    private Mono<String> grpc(Destination to, String service, Duration timeout) {
        return Mono.using(
                () -> dialer.dial(to.address(), to.serverName()),
                channel -> ask(channel, service, timeout),
                ManagedChannel::shutdownNow);
    }

    private static Mono<String> ask(ManagedChannel channel, String service, Duration timeout) {
        return Mono.create(result -> HealthGrpc.newStub(channel)
                .check(HealthCheckRequest.newBuilder().setService(service).build(), new StreamObserver<>() {
                    @Override
                    public void onNext(HealthCheckResponse answer) {
                        boolean serving = answer.getStatus() == HealthCheckResponse.ServingStatus.SERVING;
                        result.success(serving ? null : "it answered " + answer.getStatus());
                    }

                    @Override
                    public void onError(Throwable failure) {
                        result.success(explain(Status.fromThrowable(failure), timeout));
                    }

                    @Override
                    public void onCompleted() {}
                }));
    }

    private static String explain(Status status, Duration timeout) {
        return switch (status.getCode()) {
            case UNIMPLEMENTED -> "it lacks gRPC's health service";
            case NOT_FOUND -> "its health service does not know that name";
            default ->
                status.getCause() == null
                        ? "it answered " + status.getCode()
                        : EndpointClient.explain(status.getCause(), timeout);
        };
    }
}
