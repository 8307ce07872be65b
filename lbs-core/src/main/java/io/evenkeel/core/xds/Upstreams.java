package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import com.google.protobuf.Duration;
import com.google.protobuf.UInt32Value;
import com.google.protobuf.UnknownFieldSet;
import io.envoyproxy.envoy.config.core.v3.DataSource;
import io.envoyproxy.envoy.config.core.v3.Http1ProtocolOptions;
import io.envoyproxy.envoy.config.core.v3.Http2ProtocolOptions;
import io.envoyproxy.envoy.config.core.v3.TransportSocket;
import io.envoyproxy.envoy.config.route.v3.RetryPolicy;
import io.envoyproxy.envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.CertificateValidationContext;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.CommonTlsContext;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.SubjectAltNameMatcher;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext;
import io.envoyproxy.envoy.extensions.upstreams.http.v3.HttpProtocolOptions;
import io.envoyproxy.envoy.type.matcher.v3.StringMatcher;
import io.evenkeel.api.ClusterSettings;
import java.util.stream.Collectors;

/** Builds the parts of clusters and routes that say how to talk to an endpoint: protocol, timeouts, retries and TLS. */
final class Upstreams {
    /** {@code HttpProtocolOptions.retry_policy}, which is newer than the library's protos. An older Envoy ignores it. */
    private static final int RETRY_POLICY_FIELD = 11;

    private Upstreams() {}

    static HttpProtocolOptions http(ClusterSettings settings) {
        HttpProtocolOptions.Builder http = HttpProtocolOptions.newBuilder();
        Http1ProtocolOptions http1 = Http1ProtocolOptions.getDefaultInstance();
        Http2ProtocolOptions http2 = Http2ProtocolOptions.getDefaultInstance();
        switch (settings.protocol()) {
            case AUTO ->
                http.getUseDownstreamProtocolConfigBuilder()
                        .setHttpProtocolOptions(http1)
                        .setHttp2ProtocolOptions(http2);
            case HTTP1 -> http.getExplicitHttpConfigBuilder().setHttpProtocolOptions(http1);
            case HTTP2 -> http.getExplicitHttpConfigBuilder().setHttp2ProtocolOptions(http2);
        }
        settings.timeout()
                .ifPresent(
                        timeout -> http.getCommonHttpProtocolOptionsBuilder().setMaxStreamDuration(duration(timeout)));
        settings.idleTimeout()
                .ifPresent(timeout -> http.getCommonHttpProtocolOptionsBuilder().setIdleTimeout(duration(timeout)));
        settings.retries()
                .ifPresent(retries -> http.setUnknownFields(UnknownFieldSet.newBuilder()
                        .addField(
                                RETRY_POLICY_FIELD,
                                UnknownFieldSet.Field.newBuilder()
                                        .addLengthDelimited(retries(retries).toByteString())
                                        .build())
                        .build()));
        return http.build();
    }

    /** gRPC passes over the causes, and the choice of another host, that only Envoy knows. */
    static RetryPolicy retries(ClusterSettings.Retries retries) {
        return RetryPolicy.newBuilder()
                .setRetryOn(retries.on().stream().map(Upstreams::cause).sorted().collect(Collectors.joining(",")))
                .setNumRetries(UInt32Value.of(retries.attempts()))
                .addRetryHostPredicate(RetryPolicy.RetryHostPredicate.newBuilder()
                        .setName("envoy.retry_host_predicates.previous_hosts")
                        .setTypedConfig(Any.pack(PreviousHostsPredicate.getDefaultInstance())))
                .setHostSelectionRetryMaxAttempts(5)
                .build();
    }

    static TransportSocket tls(ClusterSettings.Tls tls, ClientNode.ClientKind kind) {
        UpstreamTlsContext context = UpstreamTlsContext.newBuilder()
                .setSni(tls.serverName())
                .setCommonTlsContext(kind.isGrpc() ? byProvider(tls) : byFiles(tls))
                .build();
        return TransportSocket.newBuilder()
                .setName("envoy.transport_sockets.tls")
                .setTypedConfig(Any.pack(context))
                .build();
    }

    static Duration duration(java.time.Duration duration) {
        return Duration.newBuilder()
                .setSeconds(duration.toSeconds())
                .setNanos(duration.toNanosPart())
                .build();
    }

    private static CommonTlsContext.Builder byFiles(ClusterSettings.Tls tls) {
        CommonTlsContext.Builder context = CommonTlsContext.newBuilder();
        context.getValidationContextBuilder()
                .setTrustedCa(file(tls.caFile()))
                .addMatchTypedSubjectAltNamesBuilder()
                .setSanType(SubjectAltNameMatcher.SanType.DNS)
                .setMatcher(StringMatcher.newBuilder().setExact(tls.serverName()));
        if (tls.certFile().isPresent()) {
            context.addTlsCertificatesBuilder()
                    .setCertificateChain(file(tls.certFile().get()))
                    .setPrivateKey(file(tls.keyFile().orElseThrow()));
        }
        return context;
    }

    @SuppressWarnings("deprecation") // gRPC reads only the untyped list of names.
    private static CommonTlsContext.Builder byProvider(ClusterSettings.Tls tls) {
        CommonTlsContext.Builder context = CommonTlsContext.newBuilder();
        CertificateValidationContext.Builder validation = context.getValidationContextBuilder();
        validation.getCaCertificateProviderInstanceBuilder().setInstanceName(tls.grpcProvider());
        validation.addMatchSubjectAltNames(StringMatcher.newBuilder().setExact(tls.serverName()));
        if (tls.certFile().isPresent()) {
            context.getTlsCertificateProviderInstanceBuilder().setInstanceName(tls.grpcProvider());
        }
        return context;
    }

    private static DataSource.Builder file(String path) {
        return DataSource.newBuilder().setFilename(path);
    }

    private static String cause(ClusterSettings.RetryOn cause) {
        // A refused stream is HTTP/2's failure to connect: the request was not begun.
        return cause == ClusterSettings.RetryOn.CONNECT_FAILURE
                ? "connect-failure,refused-stream"
                : cause.word().replace('_', '-');
    }
}
