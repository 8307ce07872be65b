package io.evenkeel.db.store;

import com.google.common.base.CharMatcher;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** An etcd user, or a ZooKeeper digest identity. Only the password's file is held, so no log can show the password. */
public record StoreLogin(String user, Path passwordFile) {
    public StoreLogin {
        if (user.isEmpty() || user.contains(":")) {
            throw new InvalidValueException("store user", user, "a name without ':'");
        }
    }

    /** The file's present content, less a byte order mark and the line break at its end. */
    public String readPassword() {
        String password;
        try {
            password = CharMatcher.anyOf("\r\n")
                    .trimTrailingFrom(CharMatcher.is('\uFEFF').trimLeadingFrom(Files.readString(passwordFile)));
        } catch (IOException e) {
            throw new InvalidValueException("store password file", passwordFile, "a text file that can be read");
        }
        if (password.isEmpty()) {
            throw new InvalidValueException("store password file", passwordFile, "a file that is not empty");
        }
        return password;
    }
}
