package io.evenkeel.lab.access;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.Uninterruptibles;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.MetadataUtils;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Someone who calls over TLS, with a certificate, a token, both or neither. It shares no code with the product's dialling. */
final class Visitor {
    private final Lab lab;
    private final @Nullable String token;
    private final HttpClient http;
    private final TlsChannelCredentials.Builder grpc = TlsChannelCredentials.newBuilder();

    Visitor(Lab lab, Path authority, @Nullable Identity identity, @Nullable String token) throws IOException {
        this.lab = lab;
        this.token = token;
        SslContextBuilder tls =
                SslContextBuilder.forClient().sslProvider(SslProvider.JDK).trustManager(authority.toFile());
        grpc.trustManager(authority.toFile());
        if (identity != null) {
            tls.keyManager(identity.certificate().toFile(), identity.key().toFile());
            grpc.keyManager(identity.certificate().toFile(), identity.key().toFile());
        }
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(((JdkSslContext) tls.build()).context())
                .build();
    }

    HttpResponse<String> get(HostPort server, String path) {
        return send(server, "GET", path, "");
    }

    HttpResponse<String> send(HostPort server, String method, String path, String body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("https://" + server + path))
                .timeout(Lab.PATIENCE)
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        return Futures.getUnchecked(http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()));
    }

    /** A new connection. */
    Channel dial(HostPort server) {
        Metadata headers = new Metadata();
        if (token != null) {
            headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
        }
        ManagedChannel channel = NettyChannelBuilder.forAddress(server.host(), server.port(), grpc.build())
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
        lab.own(channel::shutdownNow);
        return channel;
    }

    static ReportBatch heartbeats(String... services) {
        return ReportBatch.newBuilder()
                .addAllReports(Stream.of(services)
                        .map(service -> LoadReport.newBuilder()
                                .setService(service)
                                .setAddress("127.0.0.1:1")
                                .build())
                        .toList())
                .build();
    }

    static Call<ReportBatch> streamReports(Channel channel) {
        return new Call<>(channel, LoadReportingGrpc.getStreamReportsMethod());
    }

    static Call<DiscoveryRequest> streamXds(Channel channel) {
        return new Call<>(channel, AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod());
    }

    static DiscoveryRequest allClusters() {
        return DiscoveryRequest.newBuilder()
                .setNode(Node.newBuilder().setId("visitor").setUserAgentName("envoy"))
                .setTypeUrl("type.googleapis.com/envoy.config.cluster.v3.Cluster")
                .build();
    }

    /** A gRPC call of any kind. Each request gives OK once it is answered, or else the status that ends the call. */
    static final class Call<Q> implements AutoCloseable {
        private final BlockingQueue<Status> answers = new LinkedBlockingQueue<>();
        private final ClientCall<Q, ?> call;
        private final boolean unary;

        <A> Call(Channel channel, MethodDescriptor<Q, A> method) {
            ClientCall<Q, A> started = channel.newCall(method, CallOptions.DEFAULT.withDeadlineAfter(Lab.PATIENCE));
            started.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onMessage(A answer) {
                            answers.add(Status.OK);
                        }

                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            answers.add(status);
                        }
                    },
                    new Metadata());
            call = started;
            unary = method.getType().clientSendsOneMessage();
        }

        Status ask(Q request) {
            call.request(1);
            call.sendMessage(request);
            if (unary) {
                call.halfClose();
            }
            return next();
        }

        /** Waits for an answer or the end, without asking. */
        Status next() {
            return Uninterruptibles.takeUninterruptibly(answers);
        }

        /** Once there has been an answer. */
        String serverSubject() throws IOException {
            return call.getAttributes()
                    .get(Grpc.TRANSPORT_ATTR_SSL_SESSION)
                    .getPeerPrincipal()
                    .getName();
        }

        /** Asks, and ends the call. */
        Status.Code once(Q request) {
            try (this) {
                return ask(request).getCode();
            }
        }

        @Override
        public void close() {
            call.cancel("done", null);
        }
    }
}
