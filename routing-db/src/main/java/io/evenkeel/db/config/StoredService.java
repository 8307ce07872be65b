package io.evenkeel.db.config;

import io.evenkeel.api.ServiceConfig;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One service's part of the stored configuration.
 *
 * @param accepted null if no file for it was ever valid; it then runs on the defaults, and belongs to no source
 * @param refusals by source: why that source's newest file is not in effect
 */
public record StoredService(String service, @Nullable Accepted accepted, Map<String, Refusal> refusals) {
    public StoredService {
        refusals = Collections.unmodifiableMap(new TreeMap<>(refusals));
    }

    /** A service of which nothing is stored. Storing this removes the service's value. */
    public static StoredService none(String service) {
        return new StoredService(service, null, Map.of());
    }

    public boolean isNone() {
        return accepted == null && refusals.isEmpty();
    }

    /** The settings in effect, unless those are the defaults for want of a valid file. */
    public Optional<ServiceConfig> config() {
        return Optional.ofNullable(accepted).map(present -> present.revision().config());
    }

    public Optional<String> error() {
        return refusals.isEmpty()
                ? Optional.empty()
                : Optional.of(refusals.values().stream().map(Refusal::reason).collect(Collectors.joining("\n")));
    }

    public Optional<Instant> tombstonedUntil() {
        return Optional.ofNullable(accepted).map(Accepted::tombstonedUntil);
    }

    public StoredService with(@Nullable Accepted changed) {
        return new StoredService(service, changed, refusals);
    }

    /**
     * The last good settings.
     *
     * @param held whether an operator put them there, in which case they stand until the file changes
     * @param tombstonedUntil set while the file is missing
     */
    public record Accepted(
            Revision revision,
            Origin origin,
            boolean held,
            @Nullable Instant tombstonedUntil) {

        public Accepted withTombstone(@Nullable Instant until) {
            return new Accepted(revision, origin, held, until);
        }
    }

    /** The source that the service belongs to, and its last good file. */
    public record Origin(String source, String file, String digest) {}

    public record Refusal(String file, String reason) {}
}
