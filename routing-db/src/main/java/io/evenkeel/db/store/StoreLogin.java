package io.evenkeel.db.store;

import com.google.common.base.CharMatcher;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.secrets.SecretFiles;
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
        String password =
                CharMatcher.anyOf("\r\n").trimTrailingFrom(SecretFiles.text("store password file", passwordFile));
        if (password.isEmpty()) {
            throw new InvalidValueException("store password file", passwordFile, "a file that is not empty");
        }
        return password;
    }
}
