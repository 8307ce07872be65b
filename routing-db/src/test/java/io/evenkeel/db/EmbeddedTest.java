package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static io.evenkeel.db.Rig.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.zookeeper.DataFolderException;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
class EmbeddedTest {
    private final Rig rig = new Rig();

    @TempDir
    Path folder;

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @Test
    void afterACrashTheDataIsThereAndTheOldMemberIsNot() throws IOException {
        try (MemberProcess crashing = new MemberProcess(folder.toString(), "old")) {
            assertThatThrownBy(this::open).hasMessageContaining("is in use by another Evenkeel");
        }

        RoutingDb db = open();
        Worker worker = new Worker(db, "new");

        assertThat(worker.folder.get("written").orElseThrow().value()).isEqualTo("old");
        assertThat(worker.among("new")).isEqualTo(worker.history.get(0).orElseThrow());
    }

    @Test
    void identityAndRevisionsSurviveARestartInAFewMegabytes() throws IOException {
        RoutingDb first = open();
        long revision = first.folder("texts", TEXT).put("a", "1", Condition.NONE);
        String identity = Replica.identityOf(first);
        assertThatThrownBy(this::open).hasMessageContaining("is in use");
        first.close();

        RoutingDb second = open();

        assertThat(Replica.identityOf(second)).isEqualTo(identity);
        assertThat(second.folder("texts", TEXT).get("a")).contains(new Stored<>("1", revision));
        assertThat(second.revision()).isGreaterThan(revision);
        assertThat(files("").stream().mapToLong(file -> file.toFile().length()).sum())
                .isLessThan(4 << 20);
    }

    @Test
    void aFolderThatCannotBeMadeGetsOneClearLine() throws IOException {
        Path file = Files.createFile(folder.resolve("file"));

        assertThatThrownBy(() -> RoutingDb.embedded(EmbeddedZooKeeper.start(file), new SimpleMeterRegistry()))
                .hasMessage("the data folder " + file + " is a file; choose another with --data");
        assertThatThrownBy(() ->
                        RoutingDb.embedded(EmbeddedZooKeeper.start(file.resolve("below")), new SimpleMeterRegistry()))
                .isInstanceOf(DataFolderException.class)
                .hasMessageContaining("cannot be written");
    }

    @ParameterizedTest
    @ValueSource(strings = {"log.", "snapshot.", "secret"})
    void aDamagedFolderIsRefusedAndLeftAsItIs(String kind) throws IOException {
        try (RoutingDb db = open()) {
            db.folder("texts", TEXT).put("a", "1", Condition.NONE);
        }
        Map<Path, byte[]> originals = new HashMap<>();
        for (Path file : files(kind)) {
            originals.put(file, Files.readAllBytes(file));
            Files.writeString(file, kind.equals("secret") ? "" : "scribbles ".repeat(100));
        }

        assertThatThrownBy(this::open).isInstanceOf(DataFolderException.class).hasMessageContaining("is damaged");

        for (Map.Entry<Path, byte[]> original : originals.entrySet()) {
            Files.write(original.getKey(), original.getValue());
        }
        assertThat(open().folder("texts", TEXT).names()).containsExactly("a");
    }

    @Test
    void oldSnapshotsAndLogsArePurgedAndNothingThatRecoveryNeeds() throws IOException {
        RoutingDb db = open();
        Folder<String> texts = db.folder("texts", TEXT);
        texts.put("early", "1", Condition.NONE);
        List<Path> first = new ArrayList<>(files("snapshot."));
        first.addAll(files("log."));
        String value = noise(1);

        eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
            texts.put("large", value, Condition.NONE);
            return first.stream().noneMatch(Files::exists);
        });
        texts.put("late", "2", Condition.NONE);
        db.close();

        assertThat(open().folder("texts", TEXT).list().values()).containsOnlyKeys("early", "large", "late");
    }

    @Test
    void aServerThatCouldNotWriteStartsAgainWhenItCan() throws IOException {
        Folder<String> texts = open().folder("texts", TEXT);
        texts.put("kept", "1", Condition.NONE);
        // The open log follows the move. The next one cannot be made, which is how a full disk looks to the server.
        Path logs = folder.resolve("zookeeper/version-2");
        Path aside = Files.move(logs, folder.resolve("aside"));
        Files.createFile(logs);
        String value = noise(1);
        assertThatThrownBy(() -> IntStream.range(0, 200).forEach(i -> texts.put("a", value, Condition.NONE)))
                .isInstanceOf(StoreUnavailableException.class);

        Files.delete(logs);
        Files.move(aside, logs);

        eventually().until(() -> texts.put("after", "2", Condition.NONE) > 0);
        assertThat(texts.names()).contains("kept");
    }

    private RoutingDb open() throws DataFolderException {
        return rig.own(RoutingDb.embedded(EmbeddedZooKeeper.start(folder), new SimpleMeterRegistry()));
    }

    private List<Path> files(String prefix) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.getFileName().toString().startsWith(prefix))
                    .toList();
        }
    }
}
