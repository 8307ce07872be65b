package io.evenkeel.transport.access;

import io.evenkeel.api.secrets.SecretFiles;
import io.grpc.util.AdvancedTlsX509KeyManager;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import javax.net.ssl.KeyManager;

/** This process's certificate and key. */
record KeyPairFiles(Path certificate, Path key) {

    KeyManager keyManager(CredentialReloader reloader) {
        AdvancedTlsX509KeyManager manager = new AdvancedTlsX509KeyManager();
        reloader.watch(
                "TLS certificate",
                () -> SecretFiles.certifiedKey("--tls-cert", certificate, "--tls-key", key),
                pair -> manager.updateIdentityCredentials(pair.chain().toArray(X509Certificate[]::new), pair.key()));
        return manager;
    }
}
