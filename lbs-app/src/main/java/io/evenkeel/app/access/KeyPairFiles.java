package io.evenkeel.app.access;

import io.evenkeel.api.InvalidValueException;
import io.grpc.util.AdvancedTlsX509KeyManager;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManager;

/** This process's certificate and key. */
record KeyPairFiles(Path certificate, Path key) {
    private record Loaded(List<X509Certificate> chain, PrivateKey key) {}

    KeyManager keyManager(Reloader reloader) {
        AdvancedTlsX509KeyManager manager = new AdvancedTlsX509KeyManager();
        reloader.watch(
                "TLS certificate",
                this::load,
                pair -> manager.updateIdentityCredentials(pair.chain().toArray(X509Certificate[]::new), pair.key()));
        return manager;
    }

    /** The two files are replaced one after the other, and the pair between the two would fail every handshake. */
    private Loaded load() {
        Loaded pair =
                new Loaded(SecretFiles.certificates("--tls-cert", certificate), SecretFiles.key("--tls-key", key));
        if (!matches(pair)) {
            throw new InvalidValueException("--tls-key", key, "the key of the first certificate in " + certificate);
        }
        return pair;
    }

    private static boolean matches(Loaded pair) {
        try {
            Signature signature = Signature.getInstance(
                    switch (pair.key().getAlgorithm()) {
                        case "RSA" -> "SHA256withRSA";
                        case "EC" -> "SHA256withECDSA";
                        default -> pair.key().getAlgorithm();
                    });
            signature.initSign(pair.key());
            byte[] signed = signature.sign();
            signature.initVerify(pair.chain().get(0).getPublicKey());
            return signature.verify(signed);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }
}
