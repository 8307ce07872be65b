package io.evenkeel.lab.access;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.testkit.Authority;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A certificate and its key. */
record Identity(Path certificate, Path key) {
    static Identity issue(Lab lab, Authority authority, String commonName, String... alternatives) throws IOException {
        Identity files = new Identity(lab.newPath(commonName + ".pem"), lab.newPath(commonName + ".key"));
        authority.issue(commonName, files.certificate, files.key, alternatives);
        return files;
    }

    List<String> flags() {
        return List.of("--tls-cert=" + certificate, "--tls-key=" + key);
    }
}
