package io.evenkeel.db.store;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Where an external store is.
 *
 * @param prefix starts with a slash, and does not end with one
 */
public record StoreAddress(Kind kind, List<HostPort> members, String prefix) {
    public static final String DEFAULT_PREFIX = "/evenkeel";

    private static final Pattern FORM = Pattern.compile("(etcd|zk)://([^/]+)(/.*?)??/?");

    public enum Kind {
        ETCD,
        ZOOKEEPER
    }

    /** Reads {@code etcd://HOST:PORT[,…][/PREFIX]} or {@code zk://…}. */
    public static StoreAddress parse(String field, String text) {
        if (text.contains("@")) {
            throw new InvalidValueException(
                    field,
                    "***" + text.substring(text.lastIndexOf('@')),
                    "no credentials in the address; the password is read from a file");
        }
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            throw new InvalidValueException(
                    field, text, "etcd://HOST:PORT[,HOST:PORT...][/PREFIX] or zk://HOST:PORT[,HOST:PORT...][/PREFIX]");
        }
        List<HostPort> members = Arrays.stream(form.group(2).split(",", -1))
                .map(member -> HostPort.parse(field, member))
                .distinct()
                .toList();
        if (members.stream().anyMatch(member -> member.port() == 0)) {
            throw new InvalidValueException(field, text, "ports from 1 to 65535");
        }
        Kind kind = form.group(1).equals("etcd") ? Kind.ETCD : Kind.ZOOKEEPER;
        // gRPC dials only what java.net.URI takes for a host.
        if (kind == Kind.ETCD
                && members.stream().anyMatch(member -> URI.create("//" + member).getHost() == null)) {
            throw new InvalidValueException(field, text, "host names of letters, digits, '-' and '.'");
        }
        String prefix = form.group(3) == null ? DEFAULT_PREFIX : form.group(3);
        if (prefix.length() > Names.MAX_LENGTH
                || !Arrays.stream(prefix.substring(1).split("/", -1)).allMatch(Names::isName)) {
            throw new InvalidValueException(
                    field,
                    text,
                    "a prefix of names (letters, digits, '.', '_', '-') between slashes, such as /lb/east");
        }
        if (kind == Kind.ZOOKEEPER && (prefix + "/").startsWith("/zookeeper/")) {
            throw new InvalidValueException(field, text, "a prefix outside /zookeeper, which is the server's own");
        }
        return new StoreAddress(kind, members, prefix);
    }

    /** The members, with commas between them. */
    public String memberList() {
        return members.stream().map(HostPort::toString).collect(Collectors.joining(","));
    }

    @Override
    public String toString() {
        return (kind == Kind.ETCD ? "etcd://" : "zk://") + memberList() + prefix;
    }
}
