package io.evenkeel.api.yaml;

import com.google.common.base.Preconditions;
import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;

/** A mapping with a fixed set of keys. Any other key has been reported by the time this exists. */
public final class Fields {
    private final Value mapping;
    private final List<String> known;
    private final Map<String, Value> present;

    Fields(Value mapping, List<String> known, Map<String, Value> present) {
        this.mapping = mapping;
        this.known = known;
        this.present = present;
    }

    /** The same, as if these keys were missing. */
    public Fields without(List<String> keys) {
        return new Fields(mapping, known, Maps.filterKeys(present, key -> !keys.contains(key)));
    }

    /** A key that is missing reads like one left empty. */
    public Value get(String key) {
        Preconditions.checkArgument(known.contains(key), "%s is not among %s", key, known);
        Value value = present.get(key);
        return value != null ? value : mapping.missing(key);
    }
}
