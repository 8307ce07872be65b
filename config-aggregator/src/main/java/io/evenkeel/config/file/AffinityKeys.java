package io.evenkeel.config.file;

import com.google.common.base.Ascii;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.AffinitySettings.Hash;
import io.evenkeel.api.AffinitySettings.KeySource;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads {@code affinity:}, which is a mapping, or just the kind of key. */
final class AffinityKeys {
    /** A token of HTTP. */
    private static final Pattern NAME = Pattern.compile("[-!#$%&'*+.^_`|~0-9A-Za-z]{1,253}");

    private AffinityKeys() {}

    static Optional<AffinitySettings> read(Fields top) {
        Value value = top.get("affinity");
        Optional<AffinitySettings> affinity = value.isMapping() ? mapping(value) : word(value);
        if (affinity.isPresent()) {
            refuseRivals(top);
        }
        return affinity;
    }

    private static Optional<AffinitySettings> word(Value value) {
        if (value.is("source_ip") || value.is("prompt")) {
            return Optional.of(AffinitySettings.by(value.is("prompt") ? KeySource.PROMPT : KeySource.SOURCE_IP, ""));
        }
        if (!value.isAbsent() && Stream.of("false", "no", "off").noneMatch(value::is)) {
            value.reject("{header: NAME}, {cookie: NAME}, source_ip or prompt");
        }
        return Optional.empty();
    }

    private static Optional<AffinitySettings> mapping(Value value) {
        Fields fields = value.fields("header", "cookie", "hash");
        Hash hash = fields.get("hash").keyword(Hash.class).orElse(Hash.MAGLEV);
        Value header = fields.get("header");
        Value cookie = fields.get("cookie");
        if (header.isAbsent() == cookie.isAbsent()) {
            value.reject(
                    header.isAbsent() ? "a mapping that names no key" : "both a header and a cookie",
                    "one header or cookie, such as {header: x-user}");
            return Optional.empty();
        }
        return header.isAbsent()
                ? cookie.as(AffinityKeys::name).map(name -> new AffinitySettings(KeySource.COOKIE, name, hash, false))
                : header.as(AffinityKeys::header)
                        .map(name -> new AffinitySettings(KeySource.HEADER, name, hash, false));
    }

    /** Envoy can hash what a request asks for, too, which suits a cache of pages. */
    private static String header(String field, String text) {
        String name = Ascii.toLowerCase(text.strip());
        if (name.endsWith("-bin")) {
            throw new InvalidValueException(field, text, "a header of text, since gRPC hashes none that ends in -bin");
        }
        return name.equals(":path") ? name : name(field, name);
    }

    private static String name(String field, String text) {
        if (!NAME.matcher(text.strip()).matches()) {
            throw new InvalidValueException(field, text, "a name alone, such as x-user, with no space, colon or value");
        }
        return text.strip();
    }

    /** Each of these would have two clients send one key to different endpoints. */
    private static void refuseRivals(Fields top) {
        Value subset = top.get("subset");
        if (!subset.isAbsent() && !subset.is("all")) {
            subset.reject("all beside affinity, since a key's endpoint would be missing from most clients' subsets");
        }
        Value zones = top.get("zone_affinity");
        if (Stream.of("true", "yes", "on").anyMatch(zones::is)) {
            zones.reject("false beside affinity, since a key has one endpoint, whichever zone asks for it");
        }
        if (top.get("picker").is("p2c")) {
            top.get("picker").reject("weighted beside affinity, since the key chooses the endpoint");
        }
    }
}
