package io.evenkeel.lab.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** One certificate that serves as the authority and as both identities. */
public record SelfSigned(Path certificate, Path key) {
    /** The names are as OpenSSL spells them, such as {@code IP:127.0.0.1,DNS:localhost}. */
    public static SelfSigned naming(Lab lab, String names) {
        SelfSigned files = new SelfSigned(lab.newPath("certificate.pem"), lab.newPath("key.pem"));
        String openssl = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
                + " -addext subjectAltName=%s -out %s -keyout %s"
                        .formatted(names, files.certificate.getFileName(), files.key.getFileName());
        assertThat(lab.start("openssl", Map.of(), List.of(openssl.split(" "))).awaitExit())
                .isZero();
        return files;
    }

    /** For a server that demands mutual TLS. */
    public ServerCredentials server() throws IOException {
        return TlsServerCredentials.newBuilder()
                .keyManager(certificate.toFile(), key.toFile())
                .trustManager(certificate.toFile())
                .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
                .build();
    }
}
