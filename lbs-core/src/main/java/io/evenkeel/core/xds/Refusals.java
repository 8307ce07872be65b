package io.evenkeel.core.xds;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.control.routing.Selector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Says which services' resources one worker's clients refuse. */
final class Refusals {
    /** One bad resource is refused by every client at once, and a few of them tell the whole story. */
    private static final int MAX_EXAMINED = 200;

    private static final Splitter WORDS =
            Splitter.on(CharMatcher.anyOf(" :,;'\"()[]")).omitEmptyStrings();

    private Refusals() {}

    static List<Trouble> of(Set<XdsStream> refusing, Catalog catalog) {
        Map<String, Map<String, String>> byService = new TreeMap<>();
        refusing.stream()
                .limit(MAX_EXAMINED)
                .forEach(stream -> stream.refusals((name, reason) -> {
                    ClientNode client = stream.client();
                    if (client != null && catalog.has(name)) {
                        byService
                                .computeIfAbsent(Selector.serviceOf(name), service -> new HashMap<>())
                                .put(InvalidValueException.printable(client.id()), reason);
                    }
                }));
        return byService.entrySet().stream()
                .map(service -> Trouble.of(TroubleKind.CLIENTS_REFUSE, "Clients refuse what they are sent for it.")
                        .in(service.getKey())
                        .affecting(service.getValue(), reason -> reason)
                        .meanwhile(
                                "Each keeps what it last accepted. One that has accepted nothing cannot call the service.")
                        .nextStep("Mend what the reason names, or undo the last edit with `evenkeel config rollback "
                                + service.getKey() + "`."))
                .toList();
    }

    /** A client refuses a whole response, and usually names the resources at fault. If it names none, all count. */
    static List<String> blamed(String reason, Map<String, ResourceState> resources) {
        List<String> named = WORDS.splitToStream(reason)
                .flatMap(word -> Stream.ofNullable(resources.get(word)))
                .filter(state -> state.refused)
                .map(state -> state.name)
                .toList();
        return named.isEmpty()
                ? resources.values().stream()
                        .filter(state -> state.refused)
                        .map(state -> state.name)
                        .toList()
                : named;
    }
}
