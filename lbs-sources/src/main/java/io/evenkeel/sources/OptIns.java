package io.evenkeel.sources;

import java.util.Set;
import java.util.function.Predicate;

/**
 * The services that ask to be balanced where their endpoints are kept, with no service file, as far as a source can tell
 * at one moment. Their discovery is {@link io.evenkeel.api.ServiceConfig.Discovery.OptedIn}.
 *
 * @param isKnown whether the source can tell at present, for a service's name
 */
public record OptIns(Set<String> services, Predicate<String> isKnown) {
    public static final OptIns UNKNOWN = new OptIns(Set.of(), service -> false);

    public enum Verdict {
        PRESENT,
        ABSENT,
        UNKNOWN;

        /** Whether the service opts in, going by what was last known if nothing is known now. */
        public boolean orElse(boolean lastKnown) {
            return this == UNKNOWN ? lastKnown : this == PRESENT;
        }
    }

    public OptIns {
        services = Set.copyOf(services);
    }

    public Verdict on(String service) {
        if (services.contains(service)) {
            return Verdict.PRESENT;
        }
        return isKnown.test(service) ? Verdict.ABSENT : Verdict.UNKNOWN;
    }
}
