package io.evenkeel.control.routing;

import com.google.common.base.Splitter;
import io.evenkeel.api.Endpoint;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a client asks for: a service, as in {@code checkout}, or its endpoints with given labels, as in {@code checkout~shard=3}. */
public record Selector(String service, Map<String, String> labels) {
    private static final char SEPARATOR = '~';

    public Selector {
        labels = Map.copyOf(labels);
    }

    /** Empty if a label lacks its {@code =} or is given twice. */
    public static Optional<Selector> parse(String name) {
        List<String> parts = Splitter.on(SEPARATOR).splitToList(name);
        Map<String, String> labels = new HashMap<>();
        for (String label : parts.subList(1, parts.size())) {
            int equals = label.indexOf('=');
            if (equals < 1 || labels.put(label.substring(0, equals), label.substring(equals + 1)) != null) {
                return Optional.empty();
            }
        }
        return Optional.of(new Selector(parts.get(0), labels));
    }

    public static String serviceOf(String name) {
        int separator = name.indexOf(SEPARATOR);
        return separator < 0 ? name : name.substring(0, separator);
    }

    boolean matches(Endpoint endpoint) {
        return endpoint.labels().entrySet().containsAll(labels.entrySet());
    }
}
