package io.evenkeel.sources.kubernetes;

import io.evenkeel.sources.OptIns;
import java.util.Set;

/**
 * Which Services opt in by annotation. Each is named {@code NAME.NAMESPACE}, and neither part can hold a dot.
 *
 * @param services those that have the annotation
 * @param namespaces where no other Service has it; {@link #EVERYWHERE} stands for them all
 */
public record Annotations(Set<String> services, Set<String> namespaces) {
    public static final String KEY = "evenkeel.io/balance";
    static final String EVERYWHERE = "*";

    OptIns toOptIns() {
        return new OptIns(
                services,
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
