package io.evenkeel.testkit;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * PEM files of a new authority, a server and a client. The server's key is EC in PKCS #8. The client's is RSA in the
 * older PKCS #1, as kubeadm writes it.
 */
public record Certificates(Path folder) {
    /** Makes the files, or replaces them. Both certificates name {@code ip} alone. */
    public static Certificates create(Path folder, String ip) throws IOException {
        Certificates files = new Certificates(Files.createDirectories(folder));
        try {
            KeyPair ca = keys("EC", 256);
            KeyPair server = keys("EC", 256);
            KeyPair client = keys("RSA", 2048);
            write(files.ca(), sign("ca", ca, ca, ip));
            write(files.serverCertificate(), sign("server", server, ca, ip));
            write(files.serverKey(), new JcaPKCS8Generator(server.getPrivate(), null));
            write(files.clientCertificate(), sign("client", client, ca, ip));
            write(files.clientKey(), client.getPrivate());
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException(e);
        }
        return files;
    }

    public Path ca() {
        return folder.resolve("ca.pem");
    }

    public Path serverCertificate() {
        return folder.resolve("server.pem");
    }

    public Path serverKey() {
        return folder.resolve("server.key");
    }

    public Path clientCertificate() {
        return folder.resolve("client.pem");
    }

    public Path clientKey() {
        return folder.resolve("client.key");
    }

    private static KeyPair keys(String algorithm, int bits) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(bits);
        return generator.generateKeyPair();
    }

    private static X509CertificateHolder sign(String name, KeyPair subject, KeyPair ca, String ip)
            throws IOException, OperatorCreationException {
        Instant now = Instant.now();
        return new JcaX509v3CertificateBuilder(
                        new X500Name("CN=ca"),
                        BigInteger.valueOf(System.nanoTime()).abs(),
                        Date.from(now.minus(Duration.ofHours(1))),
                        Date.from(now.plus(Duration.ofDays(1))),
                        new X500Name("CN=" + name),
                        subject.getPublic())
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(name.equals("ca")))
                .addExtension(
                        Extension.subjectAlternativeName,
                        false,
                        new GeneralNames(new GeneralName(GeneralName.iPAddress, ip)))
                .build(new JcaContentSignerBuilder("SHA256withECDSA").build(ca.getPrivate()));
    }

    private static void write(Path file, Object content) throws IOException {
        try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            pem.writeObject(content);
        }
    }
}
