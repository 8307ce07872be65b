package io.evenkeel.db.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Sets;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.StoreSubscription;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Every service's settings, in the routing DB. */
public final class StoredSettings {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Folder<StoredService> services;
    private final Folder<List<Revision>> histories;
    private final Folder<List<EncodedRevision>> encodedHistories;

    public StoredSettings(RoutingDb db) {
        this.services = db.folder("config", new JsonCodec<>(StoredJson::write, StoredJson::readService));
        this.histories = db.folder("config-history", new HistoryCodec());
        this.encodedHistories = db.folder("config-history", new EncodedRevision.ListCodec());
    }

    public Folder<StoredService> services() {
        return services;
    }

    /** By service, oldest first: the revisions that have been replaced. They are apart so that workers never load them. */
    public Folder<List<Revision>> histories() {
        return histories;
    }

    /** The same values, for a writer that only adds to them. */
    public Folder<List<EncodedRevision>> encodedHistories() {
        return encodedHistories;
    }

    /**
     * Delivers every service's effective settings once they can be read, even if there are none, and then the changes,
     * on a thread of the watch's own. A refused file or a tombstone is no change. Nor is a value that cannot be read, or
     * one lost with a wiped store: the service keeps the settings last delivered.
     */
    public StoreSubscription watch(Consumer<ConfigChanges> listener) {
        return services.watch(new Effective(listener));
    }

    private static final class Effective implements Consumer<Changes<StoredService>> {
        private final Consumer<ConfigChanges> listener;
        private final Map<String, ServiceConfig> delivered = new HashMap<>();
        /** The services that the present store has had settings for. Only it can take those away. */
        private final Set<String> confirmed = new HashSet<>();

        private String identity = "";

        Effective(Consumer<ConfigChanges> listener) {
            this.listener = listener;
        }

        @Override
        public void accept(Changes<StoredService> changes) {
            boolean first = identity.isEmpty();
            if (!changes.identity().equals(identity)) {
                identity = changes.identity();
                confirmed.clear();
            }
            Map<String, ServiceConfig> put = new HashMap<>();
            Set<String> removed = new HashSet<>(changes.removed());
            changes.put()
                    .forEach((service, stored) -> stored.value()
                            .config()
                            .ifPresentOrElse(
                                    config -> {
                                        confirmed.add(service);
                                        if (!config.equals(delivered.put(service, config))) {
                                            put.put(service, config);
                                        }
                                    },
                                    () -> removed.add(service)));
            removed.retainAll(confirmed);
            confirmed.removeAll(removed);
            delivered.keySet().removeAll(removed);
            Set<String> unreadable =
                    Set.copyOf(Sets.difference(changes.unreadable().keySet(), delivered.keySet()));
            confirmed.addAll(changes.unreadable().keySet());
            if (first || !put.isEmpty() || !removed.isEmpty() || !unreadable.isEmpty()) {
                listener.accept(new ConfigChanges(Map.copyOf(put), Set.copyOf(removed), unreadable));
            }
        }
    }

    private record JsonCodec<T>(Function<T, JsonNode> writer, Function<JsonNode, T> reader) implements Codec<T> {
        @Override
        public int format() {
            return StoredJson.FORMAT;
        }

        @Override
        public byte[] encode(T value) {
            return writer.apply(value).toString().getBytes(StandardCharsets.UTF_8);
        }

        @Override
        public T decode(int format, byte[] bytes) throws IOException {
            return reader.apply(JSON.readTree(bytes));
        }
    }
}
