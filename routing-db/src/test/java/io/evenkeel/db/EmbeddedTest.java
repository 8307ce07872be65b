package io.evenkeel.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedTest {
    @Test
    void aFencedTableSurvivesARestart(@TempDir Path folder) throws Exception {
        RoutingTable table = new RoutingTable(
                "checkout", ClientSettings.DEFAULTS, List.of(Endpoint.active(Address.parse("10.0.0.1:80"), 7)));
        List<Changes<RoutingTable>> seen = new CopyOnWriteArrayList<>();
        long revision;
        try (RoutingDb db = RoutingDb.embedded(folder, new SimpleMeterRegistry())) {
            AtomicReference<Optional<Tenure>> tenure = new AtomicReference<>(Optional.empty());
            db.tables().watch(seen::add);
            db.group("workers").join(new Member("a", ""), tenure::set);
            await().until(() -> tenure.get().isPresent() && !seen.isEmpty());
            revision = db.tables()
                    .put("checkout", table, Condition.fenced(tenure.get().get().fence()));
            await().until(() -> seen.get(seen.size() - 1).revision() == revision);
        }
        try (RoutingDb db = RoutingDb.embedded(folder, new SimpleMeterRegistry())) {
            assertThat(db.tables().get("checkout")).contains(new Stored<>(table, revision));
            assertThat(db.identity()).isEqualTo(seen.get(0).identity());
        }
    }
}
