package io.evenkeel.config.merge;

import com.google.common.collect.Maps;
import io.evenkeel.db.Contents;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredSettings;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** The stored configuration as it was last seen. */
public record Snapshot(Map<String, StoredService> services, Map<String, UnreadableValueException> unreadable) {
    public Snapshot {
        services = Map.copyOf(services);
        unreadable = Map.copyOf(unreadable);
    }

    public static Snapshot read(StoredSettings config) {
        Contents<StoredService> contents = config.services().list();
        return new Snapshot(Maps.transformValues(contents.values(), Stored::value), contents.unreadable());
    }

    public StoredService get(String service) {
        return services.getOrDefault(service, StoredService.none(service));
    }

    /** Whether this release may write the service: it may repair a damaged value, but not touch a later release's. */
    public boolean isWritable(String service) {
        UnreadableValueException problem = unreadable.get(service);
        return problem == null || !problem.newer();
    }

    public List<String> writable(Collection<String> names) {
        return names.stream().filter(this::isWritable).toList();
    }
}
