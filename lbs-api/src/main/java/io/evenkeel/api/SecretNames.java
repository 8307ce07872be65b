package io.evenkeel.api;

import com.google.common.base.Splitter;
import java.util.List;

/**
 * The names of xDS secrets, each of which spells out its files. Services that use the same files thus share a secret. They
 * must, because each costs Envoy an inotify instance, of which Linux gives a user 128.
 */
public final class SecretNames {
    public static final String AUTHORITY = "evenkeel_ca";
    public static final String IDENTITY = "evenkeel_certificate";

    /** The paths in a service file hold no control characters. */
    private static final String SEPARATOR = "\t";

    private SecretNames() {}

    public static String authority(String caFile) {
        return String.join(SEPARATOR, AUTHORITY, caFile);
    }

    public static String identity(String certificateFile, String keyFile) {
        return String.join(SEPARATOR, IDENTITY, certificateFile, keyFile);
    }

    /** The kind of secret, and then its files. */
    public static List<String> parts(String name) {
        return Splitter.on(SEPARATOR).splitToList(name);
    }
}
