package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.ServiceConfig;
import java.util.Set;

/**
 * Which Services opt in by annotation, as far as a worker can tell at one moment. Each is named {@code NAME.NAMESPACE},
 * and neither part can hold a dot.
 *
 * @param services those that have the annotation
 * @param namespaces where no other Service has it; {@link #EVERYWHERE} stands for them all
 */
public record Annotations(Set<String> services, Set<String> namespaces) {
    public static final String KEY = "evenkeel.io/balance";
    public static final String EVERYWHERE = "*";

    /** What a worker knows without Kubernetes, or while its API server is away. */
    public static final Annotations UNKNOWN = new Annotations(Set.of(), Set.of());

    public enum Verdict {
        PRESENT,
        ABSENT,
        UNKNOWN;

        /** Whether the annotation is there, going by what was last known if nothing is known now. */
        public boolean orElse(boolean lastKnown) {
            return this == UNKNOWN ? lastKnown : this == PRESENT;
        }
    }

    public Annotations {
        services = Set.copyOf(services);
        namespaces = Set.copyOf(namespaces);
    }

    public Verdict on(String service) {
        if (services.contains(service)) {
            return Verdict.PRESENT;
        }
        return namespaces.contains(EVERYWHERE)
                        || namespaces.contains(key(service).namespace())
                ? Verdict.ABSENT
                : Verdict.UNKNOWN;
    }

    /** A file that says where the endpoints are wins over the annotation. One that only tunes the service does not. */
    public static boolean mayAmend(ServiceConfig given) {
        return given.discovery() instanceof ServiceConfig.Discovery.ByReport;
    }

    /** The Service follows from the name alone, so a worker can run it before it has reached Kubernetes. */
    public static ServiceConfig amend(ServiceConfig given) {
        Key key = key(given.service());
        return new ServiceConfig(
                given.service(),
                new ServiceConfig.Discovery.Kubernetes(key.namespace(), key.name(), ""),
                given.strategy(),
                given.metrics(),
                given.interval(),
                given.expireAfter(),
                given.slowStart(),
                given.clients());
    }

    static String name(Key service) {
        return service.name() + "." + service.namespace();
    }

    private static Key key(String service) {
        int dot = service.indexOf('.');
        return dot < 0 ? new Key("", service) : new Key(service.substring(dot + 1), service.substring(0, dot));
    }
}
