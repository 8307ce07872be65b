package io.evenkeel.core.xds;

import io.evenkeel.control.routing.Routes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What xDS serves at one moment, so that another protocol can say the same, also while a store is down or refilled. */
public final class ServedTables {
    /** A service's table. {@code routes} is another object whenever its clients are sent something else. */
    public record Served(long revision, Routes routes) {}

    private final @Nullable Catalog catalog;

    ServedTables(@Nullable Catalog catalog) {
        this.catalog = catalog;
    }

    public Optional<Served> find(String service) {
        return Optional.ofNullable(catalog)
                .map(known -> known.services().get(service))
                .map(ServiceResources::served);
    }

    /** Whether it is known to exist, even if its table cannot be read. */
    public boolean has(String service) {
        return catalog != null && (catalog.has(service) || catalog.isUnknown(service));
    }

    /** False while services may have yet to register, so that the lack of one means nothing. */
    public boolean isComplete() {
        return catalog != null && !catalog.inGracePeriod();
    }
}
