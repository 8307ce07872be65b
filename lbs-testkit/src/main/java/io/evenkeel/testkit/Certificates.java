package io.evenkeel.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * PEM files of a new authority, a server and a client. The server's key is EC in PKCS #8. The client's is RSA in the
 * older PKCS #1, as kubeadm writes it.
 */
public record Certificates(Path folder) {
    /** Makes the files, or replaces them. Both certificates name {@code ip} alone. */
    public static Certificates create(Path folder, String ip) throws IOException {
        Certificates files = new Certificates(Files.createDirectories(folder));
        Authority authority = new Authority(files.ca());
        authority.issue("server", files.serverCertificate(), files.serverKey(), ip);
        authority.issueRsa("client", files.clientCertificate(), files.clientKey(), ip);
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
}
