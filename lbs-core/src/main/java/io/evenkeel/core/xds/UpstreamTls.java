package io.evenkeel.core.xds;

import com.google.common.net.InetAddresses;
import com.google.protobuf.Any;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.core.v3.ConfigSource;
import io.envoyproxy.envoy.config.core.v3.TransportSocket;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.CertificateValidationContext;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.CommonTlsContext;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.SubjectAltNameMatcher;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.TlsParameters;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext;
import io.envoyproxy.envoy.type.matcher.v3.StringMatcher;
import io.evenkeel.api.ClusterSettings.Tls;
import io.evenkeel.api.SecretNames;
import java.util.List;

/** Adds TLS to a cluster, in the form in which each kind of client finds its files and notices when they are renewed. */
final class UpstreamTls {
    /** Left to itself, Envoy stops at TLS 1.2, and cannot talk to an endpoint with a P-384, P-521 or Ed25519 key. */
    private static final TlsParameters PARAMETERS = TlsParameters.newBuilder()
            .setTlsMaximumProtocolVersion(TlsParameters.TlsProtocol.TLSv1_3)
            .addAllEcdhCurves(List.of("X25519", "P-256", "P-384", "P-521"))
            .addAllSignatureAlgorithms(List.of(
                    "ecdsa_secp256r1_sha256",
                    "ecdsa_secp384r1_sha384",
                    "ecdsa_secp521r1_sha512",
                    "ed25519",
                    "rsa_pss_rsae_sha256",
                    "rsa_pss_rsae_sha384",
                    "rsa_pss_rsae_sha512",
                    "rsa_pkcs1_sha256",
                    "rsa_pkcs1_sha384",
                    "rsa_pkcs1_sha512",
                    "rsa_pkcs1_sha1"))
            .build();

    private UpstreamTls() {}

    static void addTo(Cluster.Builder cluster, Tls tls, ClientNode.ClientKind kind, ConfigSource source) {
        if (kind.isGrpc()) {
            cluster.setTransportSocket(socket(tls, byProvider(tls)));
        } else if (kind == ClientNode.ClientKind.ARMERIA) {
            cluster.setTransportSocket(socket(tls, byFiles(tls)));
        } else {
            cluster.setTransportSocket(socket(tls, bySecrets(tls, source)));
            // No endpoint matches this one, but Envoy reads its files at once. So a wrong path makes it refuse the
            // cluster and keep the one that works. A refused secret would leave it with one that cannot connect.
            Cluster.TransportSocketMatch.Builder check = cluster.addTransportSocketMatchesBuilder()
                    .setName("file_check")
                    .setTransportSocket(socket(tls, byFiles(tls)));
            check.getMatchBuilder()
                    .putFields(
                            "evenkeel.never",
                            Value.newBuilder().setBoolValue(true).build());
        }
    }

    private static TransportSocket socket(Tls tls, CommonTlsContext.Builder common) {
        UpstreamTlsContext context = UpstreamTlsContext.newBuilder()
                .setSni(isAddress(tls) ? "" : tls.serverName())
                .setCommonTlsContext(common)
                .build();
        return TransportSocket.newBuilder()
                .setName("envoy.transport_sockets.tls")
                .setTypedConfig(Any.pack(context))
                .build();
    }

    /** Envoy watches only the files that it has learned of from a {@linkplain Secrets secret}. */
    private static CommonTlsContext.Builder bySecrets(Tls tls, ConfigSource source) {
        CommonTlsContext.Builder context = CommonTlsContext.newBuilder().setTlsParams(PARAMETERS);
        context.getCombinedValidationContextBuilder()
                .setDefaultValidationContext(expectingName(tls))
                .getValidationContextSdsSecretConfigBuilder()
                .setName(SecretNames.authority(tls.caFile()))
                .setSdsConfig(source);
        tls.certFile()
                .ifPresent(certificate -> context.addTlsCertificateSdsSecretConfigsBuilder()
                        .setName(SecretNames.identity(certificate, tls.keyFile().orElseThrow()))
                        .setSdsConfig(source));
        return context;
    }

    private static CommonTlsContext.Builder byFiles(Tls tls) {
        CommonTlsContext.Builder context = CommonTlsContext.newBuilder()
                .setValidationContext(expectingName(tls).setTrustedCa(Secrets.file(tls.caFile())));
        tls.certFile()
                .ifPresent(certificate -> context.addTlsCertificates(
                        Secrets.identity(certificate, tls.keyFile().orElseThrow())));
        return context;
    }

    @SuppressWarnings("deprecation") // gRPC reads only the untyped list of names.
    private static CommonTlsContext.Builder byProvider(Tls tls) {
        CommonTlsContext.Builder context = CommonTlsContext.newBuilder();
        CertificateValidationContext.Builder validation = context.getValidationContextBuilder();
        validation.getCaCertificateProviderInstanceBuilder().setInstanceName(tls.grpcProvider());
        validation.addMatchSubjectAltNames(StringMatcher.newBuilder().setExact(tls.serverName()));
        if (tls.certFile().isPresent()) {
            context.getTlsCertificateProviderInstanceBuilder().setInstanceName(tls.grpcProvider());
        }
        return context;
    }

    private static CertificateValidationContext.Builder expectingName(Tls tls) {
        return CertificateValidationContext.newBuilder()
                .addMatchTypedSubjectAltNames(SubjectAltNameMatcher.newBuilder()
                        .setSanType(
                                isAddress(tls)
                                        ? SubjectAltNameMatcher.SanType.IP_ADDRESS
                                        : SubjectAltNameMatcher.SanType.DNS)
                        .setMatcher(StringMatcher.newBuilder().setExact(tls.serverName())));
    }

    private static boolean isAddress(Tls tls) {
        return InetAddresses.isInetAddress(tls.serverName());
    }
}
