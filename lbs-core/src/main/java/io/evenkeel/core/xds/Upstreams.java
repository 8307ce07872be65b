package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import com.google.protobuf.Duration;
import com.google.protobuf.UInt32Value;
import com.google.protobuf.UnknownFieldSet;
import io.envoyproxy.envoy.config.core.v3.Http1ProtocolOptions;
import io.envoyproxy.envoy.config.core.v3.Http2ProtocolOptions;
import io.envoyproxy.envoy.config.route.v3.RetryPolicy;
import io.envoyproxy.envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate;
import io.envoyproxy.envoy.extensions.retry.priority.previous_priorities.v3.PreviousPrioritiesConfig;
import io.envoyproxy.envoy.extensions.upstreams.http.v3.HttpProtocolOptions;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.ClusterSettings.RetryOn;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds the parts of clusters and routes that say how to talk to an endpoint: protocol, timeouts and retries. */
final class Upstreams {
    /** {@code HttpProtocolOptions.retry_policy}, which is newer than the library's protos. An older Envoy ignores it. */
    private static final int RETRY_POLICY_FIELD = 11;

    /** Lets the router's timeout come first, since only that counts towards ejection. */
    private static final java.time.Duration STREAM_GRACE = java.time.Duration.ofMillis(100);

    private Upstreams() {}

    static HttpProtocolOptions http(ClusterSettings settings) {
        HttpProtocolOptions.Builder http = HttpProtocolOptions.newBuilder();
        Http1ProtocolOptions http1 =
                Http1ProtocolOptions.newBuilder().setEnableTrailers(true).build();
        Http2ProtocolOptions http2 = Http2ProtocolOptions.getDefaultInstance();
        switch (settings.protocol()) {
            case AUTO ->
                http.getUseDownstreamProtocolConfigBuilder()
                        .setHttpProtocolOptions(http1)
                        .setHttp2ProtocolOptions(http2);
            case HTTP1 -> http.getExplicitHttpConfigBuilder().setHttpProtocolOptions(http1);
            case HTTP2 -> http.getExplicitHttpConfigBuilder().setHttp2ProtocolOptions(http2);
        }
        var common = http.getCommonHttpProtocolOptionsBuilder()
                .setMaxHeadersCount(UInt32Value.of(ClusterSettings.MAX_HEADERS))
                .setMaxResponseHeadersKb(UInt32Value.of(ClusterSettings.MAX_HEADER_KIB));
        // For what the router's timeout misses: a request that is still being sent, and a listener of the user's own.
        settings.timeout().ifPresent(timeout -> common.setMaxStreamDuration(duration(timeout.plus(STREAM_GRACE))));
        settings.idleTimeout().ifPresent(timeout -> common.setIdleTimeout(duration(timeout)));
        settings.retries()
                .ifPresent(retries -> http.setUnknownFields(UnknownFieldSet.newBuilder()
                        .addField(
                                RETRY_POLICY_FIELD,
                                UnknownFieldSet.Field.newBuilder()
                                        .addLengthDelimited(
                                                retriesElsewhere(retries).toByteString())
                                        .build())
                        .build()));
        return http.build();
    }

    /**
     * A failed connection is always among the causes, since in Envoy this policy replaces the route's, which retries those.
     * gRPC passes over the causes that it does not know.
     */
    static RetryPolicy retries(ClusterSettings.Retries retries) {
        return RetryPolicy.newBuilder()
                .setRetryOn(Stream.concat(Stream.of(RetryOn.CONNECT_FAILURE), retries.on().stream())
                        .distinct()
                        .map(Upstreams::cause)
                        .sorted()
                        .collect(Collectors.joining(",")))
                .setNumRetries(UInt32Value.of(retries.attempts()))
                .build();
    }

    static Duration duration(java.time.Duration duration) {
        return Duration.newBuilder()
                .setSeconds(duration.toSeconds())
                .setNanos(duration.toNanosPart())
                .build();
    }

    /** Each on another endpoint, and the later ones among the standbys, since a whole zone may be dead. */
    private static RetryPolicy retriesElsewhere(ClusterSettings.Retries retries) {
        PreviousPrioritiesConfig standbys = PreviousPrioritiesConfig.newBuilder()
                .setUpdateFrequency((retries.attempts() + 1) / 2)
                .build();
        return retries(retries).toBuilder()
                .addRetryHostPredicate(RetryPolicy.RetryHostPredicate.newBuilder()
                        .setName("envoy.retry_host_predicates.previous_hosts")
                        .setTypedConfig(Any.pack(PreviousHostsPredicate.getDefaultInstance())))
                // Under affinity a key always draws the same ones, so bad luck would last.
                .setHostSelectionRetryMaxAttempts(16)
                .setRetryPriority(RetryPolicy.RetryPriority.newBuilder()
                        .setName("envoy.retry_priorities.previous_priorities")
                        .setTypedConfig(Any.pack(standbys)))
                .build();
    }

    private static String cause(RetryOn cause) {
        // In each of the three, the request was not begun.
        return cause == RetryOn.CONNECT_FAILURE
                ? "connect-failure,refused-stream,reset-before-request"
                : cause.word().replace('_', '-');
    }
}
