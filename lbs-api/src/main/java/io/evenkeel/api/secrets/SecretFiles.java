package io.evenkeel.api.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;

/** Reads keys, certificates and other secrets, for the store and the listeners alike. A refusal names the file, and never quotes from it. */
public final class SecretFiles {
    private static final int MAX_BYTES = 1 << 20;

    /** Joining files that lack a last line break, or have a byte order mark, puts a block where the parser would skip it. */
    private static final Pattern MISPLACED_START = Pattern.compile("(?m)(?:^|(?<=-----))[\\uFEFF \\t]*(?=-----BEGIN )");

    private static final Pattern BOUNDARY =
            Pattern.compile("(?m)^(?!#).*(?:-----BEGIN|-----END|CERTIFICATE-----)|^-{1,5}(?:B|BE|BEG|BEGI)?\\z");

    private SecretFiles() {}

    /** A certificate chain, and the private key of its first. */
    public record CertifiedKey(List<X509Certificate> chain, PrivateKey key) {}

    public static byte[] bytes(String field, Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new InvalidValueException(field, file, "a file of at most 1 MiB");
            }
            return bytes;
        } catch (NoSuchFileException e) {
            throw new InvalidValueException(field, file, "a file that exists");
        } catch (IOException e) {
            InvalidValueException refusal = new InvalidValueException(field, file, "a file that this user can read");
            refusal.initCause(e);
            throw refusal;
        }
    }

    public static String text(String field, Path file) {
        try {
            return IOUtils.toString(
                    BOMInputStream.builder().setByteArray(bytes(field, file)).get(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The two files are renewed one after the other, and the pair between the two would fail every handshake. */
    public static CertifiedKey certifiedKey(String certificateField, Path certificate, String keyField, Path key) {
        CertifiedKey pair = new CertifiedKey(certificates(certificateField, certificate), key(keyField, key));
        if (!matches(pair)) {
            throw new InvalidValueException(keyField, key, "the key of the first certificate in " + certificate);
        }
        return pair;
    }

    public static List<X509Certificate> certificates(String field, Path file) {
        String expected = "a PEM file with one or more certificates, in UTF-8";
        List<X509Certificate> chain = new ArrayList<>();
        for (Object block : pem(field, file, expected)) {
            Object plain =
                    block instanceof X509TrustedCertificateBlock trusted ? trusted.getCertificateHolder() : block;
            if (plain instanceof X509CertificateHolder holder) {
                try {
                    chain.add(new JcaX509CertificateConverter().getCertificate(holder));
                } catch (GeneralSecurityException e) {
                    throw new InvalidValueException(field, file, expected);
                }
            }
        }
        if (chain.isEmpty()) {
            throw new InvalidValueException(field, file, expected);
        }
        return chain;
    }

    /** PKCS #8, or the older RSA and EC forms that cert-manager and {@code openssl ecparam} write. */
    private static PrivateKey key(String field, Path file) {
        String expected = "a PEM file with a private key that has no passphrase, in UTF-8";
        for (Object block : pem(field, file, expected)) {
            if ((block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block) instanceof PrivateKeyInfo key) {
                try {
                    return new JcaPEMKeyConverter().getPrivateKey(key);
                } catch (IOException e) {
                    throw new InvalidValueException(field, file, expected);
                }
            }
        }
        throw new InvalidValueException(field, file, expected);
    }

    private static List<Object> pem(String field, Path file, String expected) {
        List<Object> blocks = new ArrayList<>();
        String text = MISPLACED_START.matcher(text(field, file)).replaceAll("\n");
        try (PEMParser parser = new PEMParser(new StringReader(text))) {
            for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
                blocks.add(block);
            }
        } catch (IOException | RuntimeException e) {
            throw new InvalidValueException(field, file, expected);
        }
        // The parser takes a block whose first line is damaged for a comment.
        if (BOUNDARY.matcher(text).results().count() != 2L * blocks.size()) {
            throw new InvalidValueException(
                    field, file, "a PEM file in which every block is whole; one is damaged or cut short");
        }
        return blocks;
    }

    private static boolean matches(CertifiedKey pair) {
        try {
            Signature signature = Signature.getInstance(
                    switch (pair.key().getAlgorithm()) {
                        case "RSA" -> "SHA256withRSA";
                        case "EC" -> "SHA256withECDSA";
                        default -> pair.key().getAlgorithm();
                    });
            // Not empty, since Java 17 verifies no EdDSA signature of an empty message.
            byte[] message = {0};
            signature.initSign(pair.key());
            signature.update(message);
            byte[] signed = signature.sign();
            signature.initVerify(pair.chain().get(0).getPublicKey());
            signature.update(message);
            return signature.verify(signed);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }
}
