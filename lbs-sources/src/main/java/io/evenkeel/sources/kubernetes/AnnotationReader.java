package io.evenkeel.sources.kubernetes;

import io.evenkeel.sources.OptIns;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** Turns annotations into opt-ins, and tells of them when they change. Settings are parsed once for each edit. Not thread-safe. */
final class AnnotationReader {
    private final BiFunction<String, String, OptIns.Settings> parser;
    private final Consumer<OptIns> listener;
    private final Map<String, OptIns.Settings> parsed = new HashMap<>();
    private Annotations told = new Annotations(Map.of(), Set.of());

    AnnotationReader(BiFunction<String, String, OptIns.Settings> parser, Consumer<OptIns> listener) {
        this.parser = parser;
        this.listener = listener;
    }

    void accept(Annotations latest) {
        if (latest.equals(told)) {
            return;
        }
        parsed.keySet().retainAll(latest.services().keySet());
        latest.services().forEach((service, text) -> {
            if (text.isEmpty()) {
                parsed.remove(service);
            } else if (!text.equals(told.services().get(service))) {
                parsed.put(service, parser.apply(service, text));
            }
        });
        told = latest;
        listener.accept(latest.toOptIns(parsed));
    }
}
