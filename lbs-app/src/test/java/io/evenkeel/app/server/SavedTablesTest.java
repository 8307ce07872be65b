package io.evenkeel.app.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import io.evenkeel.db.TablesFile;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreKey;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SavedTablesTest {
    @TempDir
    Path folder;

    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<Changes<RoutingTable>> served = new ArrayList<>();

    @Test
    void theStoreTakesThePlaceOfTheFileAndRemovesWhatOnlyThatHad() {
        save(batch("one", 7, "cart", "gone"));
        SavedTables restarted = start("store");

        assertThat(restarted.fallBack()).isTrue();
        restarted.accept(batch("one", 9, "cart"));

        assertThat(served.get(0)).isEqualTo(batch("one", 7, "cart", "gone"));
        assertThat(served.get(1).removed()).containsExactly("gone");
        assertThat(restarted.trouble()).isEmpty();
    }

    @Test
    void theFileNeverTakesThePlaceOfTheStore() {
        save(batch("one", 7, "cart"));
        SavedTables restarted = start("store");
        restarted.accept(batch("one", 9, "cart"));

        assertThat(restarted.fallBack()).isFalse();
        assertThat(served).hasSize(1);
    }

    @Test
    void itHoldsWhatWasServedOfThePresentStore() {
        UnreadableValueException damaged = UnreadableValueException.damaged(new StoreKey("d", "a"), 4, "test");
        save(
                batch("wiped", 7, "old"),
                batch("new", 3, "cart", "deleted"),
                new Changes<>("new", 4, Map.of(), Set.of("deleted"), Map.of("cart", damaged, "unknown", damaged)));

        assertThat(start("store").fallBack()).isTrue();

        assertThat(served.get(0).put()).isEqualTo(batch("new", 3, "cart").put());
        assertThat(served.get(0).unreadable()).containsOnlyKeys("unknown");
    }

    @Test
    void everyTruncationAndEveryChangedByteIsNamedAndNotServed() throws IOException {
        save(batch("one", 7, "cart"));
        byte[] whole = Files.readAllBytes(file());

        for (int i = 0; i < whole.length; i++) {
            byte[] changed = whole.clone();
            changed[i] ^= 1;
            for (byte[] damaged : List.of(changed, Arrays.copyOf(whole, i))) {
                Files.write(file(), damaged);
                SavedTables restarted = start("store");
                assertThat(restarted.fallBack()).isFalse();
                assertThat(restarted.trouble().orElseThrow()).startsWith(file() + " is damaged");
            }
        }
        assertThat(served).isEmpty();
    }

    @Test
    void aWorkerWithOtherFlagsDoesNotServeIt() {
        save(batch("one", 7, "cart"));

        assertThat(start("another store").fallBack()).isFalse();
    }

    @Test
    void aSaveThatFailsIsCountedAndMadeUpFor() throws IOException {
        Files.createFile(file().getParent());
        SavedTables tables = start("store");
        tables.accept(batch("one", 7, "cart"));

        tables.save();
        assertThat(tables.trouble().orElseThrow()).contains("Cannot save", "--data");
        assertThat(meters.counter("evenkeel.saved.tables.failures").count()).isOne();

        Files.delete(file().getParent());
        tables.save();
        assertThat(tables.trouble()).isEmpty();
        assertThat(start("store").fallBack()).isTrue();
    }

    @SafeVarargs
    private void save(Changes<RoutingTable>... batches) {
        SavedTables tables = start("store");
        for (Changes<RoutingTable> batch : batches) {
            tables.accept(batch);
        }
        tables.save();
        served.clear();
    }

    private SavedTables start(String origin) {
        return new SavedTables(new TablesFile(file(), origin), served::add, meters);
    }

    private Path file() {
        return folder.resolve("data/tables");
    }

    private static Changes<RoutingTable> batch(String identity, long revision, String... services) {
        List<Endpoint> endpoints = List.of(Endpoint.active(Address.parse("127.0.0.1:1"), 10));
        Map<String, Stored<RoutingTable>> put = Stream.of(services)
                .collect(Collectors.toMap(
                        service -> service,
                        service ->
                                new Stored<>(new RoutingTable(service, ClientSettings.DEFAULTS, endpoints), revision)));
        return new Changes<>(identity, revision, put, Set.of(), Map.of());
    }
}
