package io.evenkeel.db.store;

import io.evenkeel.api.InvalidValueException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * PEM files for TLS to the store. The server's certificate must name the host that is dialled.
 *
 * @param ca whom to trust; the JVM's own authorities if empty
 * @param certificate ours, for a store that asks for one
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
}
