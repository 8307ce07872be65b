package io.evenkeel.db.store;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.secrets.SecretFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/**
 * PEM files for TLS to the store. The server's certificate must name the host that is dialled. Each method reads the
 * files as they are now, and throws {@link InvalidValueException} if one cannot be used.
 *
 * @param ca whom to trust; the JVM's own authorities if empty
 * @param certificate ours, for a store that asks for one
 * @param key in PKCS #8, or in the RSA and EC forms that kubeadm and cfssl write
 */
public record StoreTls(Optional<Path> ca, Optional<Path> certificate, Optional<Path> key) {
    public StoreTls {
        if (certificate.isPresent() && key.isEmpty()) {
            throw new InvalidValueException("store certificate", certificate.get(), "its key to be given as well");
        }
        if (key.isPresent() && certificate.isEmpty()) {
            throw new InvalidValueException("store key", key.get(), "its certificate to be given as well");
        }
    }

    public Optional<TrustManager[]> trustManagers() {
        return ca.map(file -> {
            try {
                KeyStore trusted = emptyKeyStore();
                for (Certificate authority : SecretFiles.certificates("store CA", file)) {
                    trusted.setCertificateEntry("ca-" + trusted.size(), authority);
                }
                TrustManagerFactory factory =
                        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
                factory.init(trusted);
                return factory.getTrustManagers();
            } catch (GeneralSecurityException | IOException e) {
                throw new InvalidValueException("store CA", file, "certificates that Java can use (" + e + ")");
            }
        });
    }

    public Optional<KeyManager[]> keyManagers() {
        char[] password = {};
        return keyStore(password).map(keys -> {
            try {
                KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
                factory.init(keys, password);
                return factory.getKeyManagers();
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException("cannot use a key store that was just made", e);
            }
        });
    }

    /** Our certificate and key in PKCS #12, if we have them. */
    public Optional<KeyStore> keyStore(char[] password) {
        return key.map(file -> {
            SecretFiles.CertifiedKey pair =
                    SecretFiles.certifiedKey("store certificate", certificate.orElseThrow(), "store key", file);
            try {
                KeyStore keys = emptyKeyStore();
                keys.setKeyEntry("client", pair.key(), password, pair.chain().toArray(Certificate[]::new));
                return keys;
            } catch (GeneralSecurityException | IOException e) {
                throw new InvalidValueException(
                        "store certificate",
                        certificate.orElseThrow(),
                        "a chain in which each certificate is followed by its issuer's");
            }
        });
    }

    private static KeyStore emptyKeyStore() throws GeneralSecurityException, IOException {
        KeyStore keys = KeyStore.getInstance("PKCS12");
        keys.load(null, null);
        return keys;
    }
}
