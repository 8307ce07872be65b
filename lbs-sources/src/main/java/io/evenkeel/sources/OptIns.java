package io.evenkeel.sources;

import io.evenkeel.api.ServiceConfig;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The services that ask to be balanced where their endpoints are kept, with no service file, as far as a source can tell
 * at one moment. Their discovery is {@link ServiceConfig.Discovery.OptedIn}.
 *
 * @param settings of those services that carry any
 * @param isKnown whether the source can tell at present, for a service's name
 */
public record OptIns(Set<String> services, Map<String, Settings> settings, Predicate<String> isKnown) {
    public static final OptIns UNKNOWN = new OptIns(Set.of(), Map.of(), service -> false);

    /**
     * What came of reading the settings that a service carries.
     *
     * @param place names where they are written
     * @param config null exactly when there are problems
     * @param problems each names the place, the value and the remedy
     */
    public record Settings(String place, @Nullable ServiceConfig config, List<String> problems) {}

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
        settings = Map.copyOf(settings);
    }

    public Verdict on(String service) {
        if (services.contains(service)) {
            return Verdict.PRESENT;
        }
        return isKnown.test(service) ? Verdict.ABSENT : Verdict.UNKNOWN;
    }
}
