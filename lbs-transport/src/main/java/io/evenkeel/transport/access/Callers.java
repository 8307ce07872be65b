package io.evenkeel.transport.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Who may call now. Tokens are kept as digests, so a look-up's timing tells nothing about them and no dump of this object
 * shows one.
 */
record Callers(Map<HashCode, Caller> byToken, Map<String, Caller> byCertificate) {
    static HashCode digest(String token) {
        return Hashing.sha256().hashString(token, UTF_8);
    }

    Optional<Caller> forToken(String token) {
        return Optional.ofNullable(byToken.get(digest(token)));
    }

    Optional<Caller> forCertificate(List<String> identities) {
        return identities.stream()
                .filter(byCertificate::containsKey)
                .findFirst()
                .map(byCertificate::get);
    }
}
