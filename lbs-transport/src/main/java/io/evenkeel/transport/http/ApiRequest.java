package io.evenkeel.transport.http;

import com.google.protobuf.ByteString;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.transport.access.Caller;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** A request that matched a route, from a caller who has the route's right. Segments and query are decoded. */
public record ApiRequest(Caller caller, Map<String, String> segments, Map<String, String> query, ByteString body) {
    /** The path segment that the route calls {@code {name}}. */
    public String segment(String name) {
        return Objects.requireNonNull(segments.get(name), name);
    }

    public Optional<String> query(String name) {
        return Optional.ofNullable(query.get(name));
    }

    /** Refuses any other query parameter, for a route where a misspelt one must not pass for its absence. */
    public void allowOnly(String name) {
        for (String given : query.keySet()) {
            if (!given.equals(name)) {
                throw new InvalidValueException("query", given, "no parameter but " + name);
            }
        }
    }

    /** A query parameter that is given bare, as {@code true} or as {@code false}. */
    public boolean flag(String name) {
        String value = query.getOrDefault(name, "false");
        return switch (value) {
            case "", "true" -> true;
            case "false" -> false;
            default -> throw new InvalidValueException(name, value, "true or false");
        };
    }
}
