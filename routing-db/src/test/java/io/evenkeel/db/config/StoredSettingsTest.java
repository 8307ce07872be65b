package io.evenkeel.db.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredSettingsTest {
    /** As the first release stored it. Never edit this: stores hold such values, and every release must read them. */
    private static final String FIRST_RELEASE = """
            {"service":"cart","current":{"revision":3,"time":"2030-01-31T12:00:00Z","source":"files",
            "cause":"cart.yaml","config":{"service":"cart","endpoints":[{"address":"db:80","zone":"a","weight":2.5,
            "labels":{"shard":"3"}}],"strategy":{"pid":30,"static":70},"metrics":["gpu"],"interval":"1500ms",
            "expire_after":"1m","slow_start":"0s","picker":"p2c"}},"source":"files","file":"cart.yaml","digest":"ab",
            "held":true,"tombstoned_until":"2030-02-07T12:00:00Z","refusals":{"b":{"file":"x.yaml","reason":"why"}}}
            """;

    private RoutingDb db;
    private StoredSettings config;
    private Folder<String> raw;

    @BeforeEach
    void open(@TempDir Path folder) throws Exception {
        db = RoutingDb.embedded(EmbeddedZooKeeper.start(folder), new SimpleMeterRegistry());
        config = new StoredSettings(db);
        raw = db.folder("config", new Codec<>() {
            @Override
            public int format() {
                return 1;
            }

            @Override
            public byte[] encode(String value) {
                return value.getBytes(UTF_8);
            }

            @Override
            public String decode(int format, byte[] bytes) {
                return new String(bytes, UTF_8);
            }
        });
    }

    @AfterEach
    void close() {
        db.close();
    }

    @Test
    void aValueOfTheFirstReleaseOpensEvenWithKeysOfALaterOne() {
        raw.put("cart", FIRST_RELEASE.replace("\"picker\"", "\"not_invented_yet\":1,\"picker\""), Condition.NONE);
        StoredService stored = config.services().get("cart").orElseThrow().value();

        ServiceConfig settings = stored.config().orElseThrow();
        assertThat(settings.discovery())
                .isEqualTo(new Discovery.Fixed(
                        List.of(new Listing(new HostPort("db", 80), "a", 2.5, Map.of("shard", "3")))));
        assertThat(settings.strategy()).isEqualTo(Map.of("pid", 30.0, "static", 70.0));
        assertThat(settings.interval()).hasMillis(1500);
        assertThat(stored.accepted().revision().number()).isEqualTo(3);
        assertThat(stored.accepted().held()).isTrue();
        assertThat(stored.tombstonedUntil()).contains(Instant.parse("2030-02-07T12:00:00Z"));
        assertThat(stored.error()).contains("why");
        assertThat(StoredJson.readService(StoredJson.write(stored))).isEqualTo(stored);
    }

    @Test
    void settingsThatCannotBeReadAreNeverTakenForTheDefaults() throws InterruptedException {
        raw.put("cart", FIRST_RELEASE, Condition.NONE);
        long damaged = raw.put("checkout", "{", Condition.NONE);
        BlockingQueue<ConfigChanges> heard = new LinkedBlockingQueue<>();
        config.watch(heard::add);
        ConfigChanges first = heard.poll(30, SECONDS);
        assertThat(first.put()).containsOnlyKeys("cart");
        assertThat(first.unreadable()).containsExactly("checkout");

        raw.put("cart", "{", Condition.NONE);
        config.services().delete("checkout", Condition.atRevision(damaged));
        assertThat(heard.poll(30, SECONDS)).isEqualTo(new ConfigChanges(Map.of(), Set.of("checkout"), Set.of()));
    }
}
