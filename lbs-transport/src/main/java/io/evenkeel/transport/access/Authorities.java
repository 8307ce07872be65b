package io.evenkeel.transport.access;

import io.evenkeel.api.secrets.SecretFiles;
import io.grpc.util.AdvancedTlsX509TrustManager;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import javax.net.ssl.TrustManager;

/** A file of the certificate authorities to trust. */
public record Authorities(String flag, Path file) {
    public TrustManager trustManager(CredentialReloader reloader) {
        try {
            AdvancedTlsX509TrustManager manager =
                    AdvancedTlsX509TrustManager.newBuilder().build();
            reloader.watch(
                    "authorities of " + flag,
                    () -> SecretFiles.certificates(flag, file),
                    all -> trust(manager, all.toArray(X509Certificate[]::new)));
            return manager;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM cannot check certificates", e);
        }
    }

    private static void trust(AdvancedTlsX509TrustManager manager, X509Certificate[] authorities) {
        try {
            manager.updateTrustCredentials(authorities);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("this JVM cannot check certificates", e);
        }
    }
}
