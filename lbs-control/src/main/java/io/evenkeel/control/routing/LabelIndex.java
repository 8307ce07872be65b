package io.evenkeel.control.routing;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import io.evenkeel.api.Endpoint;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds the endpoints that a selector matches, without walking the others. Safe for many threads. */
final class LabelIndex {
    private final List<Endpoint> all;
    private final Supplier<ListMultimap<Map.Entry<String, String>, Endpoint>> byLabel = Suppliers.memoize(this::index);

    LabelIndex(List<Endpoint> all) {
        this.all = all;
    }

    /** In the order in which they were given. */
    Stream<Endpoint> matching(Selector selector) {
        return candidates(selector).stream().filter(selector::matches);
    }

    boolean hasAny(Selector selector) {
        return Iterables.any(candidates(selector), selector::matches);
    }

    private List<Endpoint> candidates(Selector selector) {
        List<Endpoint> fewest = all;
        for (Map.Entry<String, String> label : selector.labels().entrySet()) {
            List<Endpoint> some = byLabel.get().get(label);
            fewest = some.size() < fewest.size() ? some : fewest;
        }
        return fewest;
    }

    private ListMultimap<Map.Entry<String, String>, Endpoint> index() {
        ImmutableListMultimap.Builder<Map.Entry<String, String>, Endpoint> index = ImmutableListMultimap.builder();
        all.forEach(endpoint -> endpoint.labels().entrySet().forEach(label -> index.put(label, endpoint)));
        return index.build();
    }
}
