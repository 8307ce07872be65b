package io.evenkeel.app.admin.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigViewTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Test
    void aRefusalEndsWhenTheFileIsMendedAndNotWhenItsServiceMoves(@TempDir Path data) throws Exception {
        try (RoutingDb db = RoutingDb.embedded(EmbeddedZooKeeper.start(data), new SimpleMeterRegistry())) {
            Folder<StoredService> folder = new StoredSettings(db).services();
            StoredService.Refusal refusal = new StoredService.Refusal("cart.yaml", "it is wrong");
            folder.put("cart", new StoredService("cart", null, Map.of("files", refusal)), Condition.NONE);
            try (ConfigView view = new ConfigView(folder, revision -> {})) {
                await().atMost(PATIENCE).until(() -> view.services().isPresent());
                assertThat(view.troubles(service -> false)).isEmpty();
                assertThat(view.troubles(service -> true)).hasSize(1);

                assertThat(view.troubles(service -> false)).hasSize(1);

                folder.delete("cart", Condition.NONE);
                await().atMost(PATIENCE)
                        .until(() -> view.troubles(service -> false).isEmpty());
            }
        }
    }
}
