package io.evenkeel.transport.access;

import com.google.common.base.CharMatcher;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.secrets.SecretFiles;
import java.nio.file.Path;

/** Reads bearer tokens, each from a file of its own. */
final class Tokens {
    static final int MIN_LENGTH = 16;
    private static final int MAX_LENGTH = 4096;

    private Tokens() {}

    static String read(String field, Path file) {
        String token = SecretFiles.text(field, file).strip();
        if (token.length() < MIN_LENGTH
                || token.length() > MAX_LENGTH
                || !CharMatcher.inRange('!', '~').matchesAllOf(token)) {
            throw new InvalidValueException(
                    field,
                    file,
                    "a file with one token of " + MIN_LENGTH + " to " + MAX_LENGTH
                            + " ASCII characters and no spaces; `openssl rand -hex 32` makes one");
        }
        return token;
    }
}
