package io.evenkeel.app.admin.config;

import io.evenkeel.api.Durations;
import io.evenkeel.transport.process.FlagConverter;
import java.time.Duration;

/** A duration of at least a second: a tombstone of no length would be a deletion, and backups need a pause. */
public final class DurationFlag extends FlagConverter<Duration> {
    DurationFlag() {
        super(DurationFlag::parse);
    }

    static Duration parse(String field, String text) {
        return Durations.parse(field, text, Duration.ofSeconds(1), Duration.ofDays(3650));
    }
}
