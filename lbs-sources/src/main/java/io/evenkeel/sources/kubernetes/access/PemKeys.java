package io.evenkeel.sources.kubernetes.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Makes the JDK's managers from PEM text. Blocks of other kinds are passed over, as when one file has a certificate and its key. */
final class PemKeys {
    private static final Pattern CERTIFICATE = block("CERTIFICATE");
    private static final Pattern KEY = block("(RSA |EC )?PRIVATE KEY");

    private PemKeys() {}

    static List<KeyManager> keyManagers(String certificateField, String certificate, String keyField, String key)
            throws UnusableFieldException {
        String algorithm = certificates(certificateField, certificate)
                .get(0)
                .getPublicKey()
                .getAlgorithm();
        try {
            return List.of(
                    SSLUtils.keyManagers(only(CERTIFICATE, certificate), only(KEY, key), algorithm, "", null, ""));
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw new UnusableFieldException(
                    keyField, "to hold the certificate's RSA or EC key, in PEM with no passphrase");
        }
    }

    /** Trusts these authorities alone, or the system's if there are none. */
    static X509TrustManager trustManager(String field, Optional<String> authorities) throws UnusableFieldException {
        List<Certificate> trusted = authorities.isEmpty() ? List.of() : certificates(field, authorities.get());
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate authority : trusted) {
                store.setCertificateEntry(String.valueOf(store.size()), authority);
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(trusted.isEmpty() ? null : store);
            return (X509TrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static X509TrustManager trustingAnyone() {
        try {
            return (X509TrustManager) SSLUtils.trustManagers(null, null, true, null, null)[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    private static List<Certificate> certificates(String field, String pem) throws UnusableFieldException {
        List<Certificate> all;
        try {
            all = List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(only(CERTIFICATE, pem)));
        } catch (CertificateException e) {
            all = List.of();
        }
        if (all.isEmpty()) {
            throw new UnusableFieldException(field, "to hold certificates in PEM");
        }
        return all;
    }

    private static InputStream only(Pattern kind, String pem) {
        return new ByteArrayInputStream(kind.matcher(pem)
                .results()
                .map(MatchResult::group)
                .collect(Collectors.joining("\n"))
                .getBytes(UTF_8));
    }

    private static Pattern block(String label) {
        return Pattern.compile("-----BEGIN " + label + "-----[^-]*+-----END " + label + "-----");
    }
}
