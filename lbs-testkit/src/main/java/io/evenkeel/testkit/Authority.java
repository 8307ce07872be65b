package io.evenkeel.testkit;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/** A new certificate authority. All have one name, so that only their signatures tell them apart. */
public final class Authority {
    private static final String NAME = "ca";
    private static final String INTERMEDIATE = "intermediate";

    private final KeyPair keys = keys("EC", 256);
    private final Path file;
    private final String ownName;

    /** Writes its own certificate to the file. */
    public Authority(Path file) throws IOException {
        this.file = file;
        this.ownName = NAME;
        write(file, sign(NAME, keys));
    }

    private Authority(Path file, Authority issuer) throws IOException {
        this.file = file;
        this.ownName = INTERMEDIATE;
        write(file, issuer.sign(INTERMEDIATE, keys));
    }

    /** An authority that this one vouches for. */
    public Authority intermediate(Path certificate) throws IOException {
        return new Authority(certificate, this);
    }

    public Path file() {
        return file;
    }

    /** Writes an EC key in PKCS #8, and its certificate. Each alternative name is an IP address, a URI or a host. */
    public void issue(String commonName, Path certificate, Path key, String... alternatives) throws IOException {
        KeyPair subject = keys("EC", 256);
        write(certificate, sign(commonName, subject, alternatives));
        write(key, new JcaPKCS8Generator(subject.getPrivate(), null));
    }

    /** Like {@link #issue}, with an RSA key in the older PKCS #1. */
    public void issueRsa(String commonName, Path certificate, Path key, String... alternatives) throws IOException {
        KeyPair subject = keys("RSA", 2048);
        write(certificate, sign(commonName, subject, alternatives));
        write(key, subject.getPrivate());
    }

    /** Like {@link #issue}, with an Ed25519 key. */
    public void issueEd25519(String commonName, Path certificate, Path key) throws IOException {
        KeyPair subject = keys("Ed25519", 255);
        write(certificate, sign(commonName, subject));
        write(key, new JcaPKCS8Generator(subject.getPrivate(), null));
    }

    private X509CertificateHolder sign(String name, KeyPair subject, String... alternatives) throws IOException {
        Instant now = Instant.now();
        X509v3CertificateBuilder certificate = new JcaX509v3CertificateBuilder(
                        new X500Name("CN=" + ownName),
                        BigInteger.valueOf(System.nanoTime()).abs(),
                        Date.from(now.minus(Duration.ofHours(1))),
                        Date.from(now.plus(Duration.ofDays(1))),
                        new X500Name("CN=" + name),
                        subject.getPublic())
                .addExtension(
                        Extension.basicConstraints,
                        true,
                        new BasicConstraints(name.equals(NAME) || name.equals(INTERMEDIATE)));
        if (alternatives.length > 0) {
            certificate.addExtension(
                    Extension.subjectAlternativeName,
                    false,
                    new GeneralNames(
                            Stream.of(alternatives).map(Authority::name).toArray(GeneralName[]::new)));
        }
        try {
            return certificate.build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
        } catch (OperatorCreationException e) {
            throw new IOException(e);
        }
    }

    private static GeneralName name(String text) {
        if (IPAddress.isValid(text)) {
            return new GeneralName(GeneralName.iPAddress, text);
        }
        return new GeneralName(
                text.contains("://") ? GeneralName.uniformResourceIdentifier : GeneralName.dNSName, text);
    }

    private static KeyPair keys(String algorithm, int bits) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(bits);
            return generator.generateKeyPair();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void write(Path file, Object content) throws IOException {
        try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            pem.writeObject(content);
        }
    }
}
