package io.evenkeel.sources.kubernetes;

import io.evenkeel.sources.OptIns;
import java.util.Map;
import java.util.Set;

/**
 * Which Services opt in by annotation. Each is named {@code NAME.NAMESPACE}, and neither part can hold a dot.
 *
 * @param services those that have the annotation, each with the text of its settings, which may be empty
 * @param namespaces where no other Service has it; {@link #EVERYWHERE} stands for them all
 */
public record Annotations(Map<String, String> services, Set<String> namespaces) {
    public static final String KEY = "evenkeel.io/balance";
    public static final String SETTINGS_KEY = "evenkeel.io/settings";
    static final String EVERYWHERE = "*";

    OptIns toOptIns(Map<String, OptIns.Settings> settings) {
        return new OptIns(
                services.keySet(),
                settings,
                service -> namespaces.contains(EVERYWHERE)
                        || namespaces.contains(key(service).namespace()));
    }

    static String name(ObjectKey service) {
        return service.name() + "." + service.namespace();
    }

    static ObjectKey key(String service) {
        int dot = service.indexOf('.');
        return dot < 0
                ? new ObjectKey("", service)
                : new ObjectKey(service.substring(dot + 1), service.substring(0, dot));
    }
}
