package io.evenkeel.db.store;

import io.evenkeel.api.InvalidValueException;
import java.time.Duration;
import java.util.Optional;

/**
 * How to talk to an external store.
 *
 * @param compactAfter if given, etcd's history older than this is compacted even where others use it, and theirs too
 */
public record StoreOptions(Optional<StoreTls> tls, Optional<StoreLogin> login, Optional<Duration> compactAfter) {
    /** Plain text, anonymous, and no compaction of other users' history. */
    public static final StoreOptions DEFAULTS = new StoreOptions(Optional.empty(), Optional.empty(), Optional.empty());

    public StoreOptions {
        if (compactAfter.filter(age -> age.compareTo(Duration.ofSeconds(1)) < 0).isPresent()) {
            throw new InvalidValueException(
                    "store compaction", compactAfter.get().toMillis() + "ms", "at least 1s");
        }
    }

    /** Reads every file once, so that a mistake shows at the start rather than as an outage. */
    public void requireUsableFiles() {
        tls.ifPresent(StoreTls::trustManagers);
        tls.ifPresent(StoreTls::keyManagers);
        login.ifPresent(StoreLogin::readPassword);
    }
}
