package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.google.common.base.CharMatcher;
import io.evenkeel.db.zookeeper.DataFolderException;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test damages a copy of a folder as a crash left it, with two snapshots and two logs. It opens whole, or not at all. */
@Execution(CONCURRENT)
class DamagedFolderTest {
    private static final int VALUES = 60;

    @TempDir
    static Path crashed;

    @TempDir
    Path folder;

    enum Damage {
        CUT_IN_HALF,
        EMPTIED,
        ZEROS_IN_THE_MIDDLE,
        A_BIT_FLIPPED,
        DELETED;

        void apply(Path file) throws IOException {
            byte[] bytes = Files.readAllBytes(file);
            int middle = used(file) / 2;
            switch (this) {
                case CUT_IN_HALF -> bytes = Arrays.copyOf(bytes, middle);
                case EMPTIED, DELETED -> bytes = new byte[0];
                case ZEROS_IN_THE_MIDDLE -> Arrays.fill(bytes, middle, Math.min(bytes.length, middle + 4096), (byte) 0);
                case A_BIT_FLIPPED -> bytes[middle] ^= 1;
            }
            Files.write(file, bytes);
            if (this == DELETED) {
                Files.delete(file);
            }
        }
    }

    @BeforeAll
    static void crash(@TempDir Path live) throws IOException {
        try (RoutingDb db = open(live)) {
            write(db, 0, VALUES / 2);
        }
        try (RoutingDb db = open(live)) {
            write(db, VALUES / 2, VALUES);
            PathUtils.copyDirectory(live, crashed);
        }
    }

    @BeforeEach
    void copy() throws IOException {
        PathUtils.copyDirectory(crashed, folder);
    }

    @ParameterizedTest
    @EnumSource
    void aNewestLogThatLostChangesIsRefusedEveryTimeWithTheWayToRecover(Damage damage) throws IOException {
        Path log = newest("log.");
        damage.apply(log);

        assertRefused();
        assertRefused();

        Files.write(log, Files.readAllBytes(crashed.resolve(folder.relativize(log))));
        assertOpensWith(VALUES);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "DELETED")
    void soItIsInAFolderThatHasNoCommitMarkYet(Damage damage) throws IOException {
        Files.delete(folder.resolve("committed"));
        damage.apply(newest("log."));

        assertRefused();
    }

    @ParameterizedTest
    @EnumSource
    void aSnapshotThatTheLogsCanStandInForCostsNothing(Damage damage) throws IOException {
        damage.apply(newest("snapshot."));

        assertOpensWith(VALUES);
    }

    @ParameterizedTest
    @EnumSource
    void anEarlierLogThatIsNeededAfterAllIsCheckedToo(Damage damage) throws IOException {
        Files.delete(newest("snapshot."));
        damage.apply(folder.resolve("zookeeper/version-2/log.1"));

        assertRefused();
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedCommitMarkCostsNothing(Damage damage) throws IOException {
        damage.apply(folder.resolve("committed"));

        assertOpensWith(VALUES);
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedSecretIsNamed(Damage damage) throws IOException {
        damage.apply(folder.resolve("secret"));

        assertThatThrownBy(() -> open(folder)).hasMessageContainingAll("is damaged", "'secret'");
    }

    @Test
    void aStoreThatIsGoneAltogetherDoesNotPassForANewOne() throws IOException {
        PathUtils.deleteDirectory(folder.resolve("zookeeper"));

        assertRefused();
    }

    enum Tear {
        ZEROED,
        ZEROED_WITH_NO_MARK,
        CUT_OFF
    }

    @ParameterizedTest
    @EnumSource
    void aTornLastRecordCostsOnlyItself(Tear tear) throws IOException {
        Path log = newest("log.");
        byte[] bytes = Files.readAllBytes(log);
        byte[] torn = Arrays.copyOf(bytes, used(log) - 20);
        Files.write(log, tear == Tear.CUT_OFF ? torn : Arrays.copyOf(torn, bytes.length));
        if (tear == Tear.ZEROED_WITH_NO_MARK) {
            Files.delete(folder.resolve("committed"));
        }

        assertOpensWith(VALUES - 1);
        assertOpensWith(VALUES - 1);
    }

    private void assertRefused() {
        assertThatThrownBy(() -> open(folder).close())
                .isInstanceOf(DataFolderException.class)
                .hasMessageContainingAll("is damaged", "evenkeel config restore")
                .hasMessageNotContaining("(null)");
    }

    private void assertOpensWith(int values) throws IOException {
        try (RoutingDb db = open(folder)) {
            assertThat(db.folder("texts", TEXT).list().values()).hasSize(values);
        }
    }

    private static RoutingDb open(Path path) throws DataFolderException {
        return RoutingDb.embedded(EmbeddedZooKeeper.start(path), new SimpleMeterRegistry());
    }

    private static void write(RoutingDb db, int from, int to) {
        String value = UUID.randomUUID().toString().repeat(10);
        IntStream.range(from, to).forEach(i -> db.folder("texts", TEXT).put("v" + i, value, Condition.NONE));
    }

    /** Without the zeros that pad a log. */
    private static int used(Path file) throws IOException {
        return CharMatcher.is('\0')
                .trimTrailingFrom(Files.readString(file, ISO_8859_1))
                .length();
    }

    private Path newest(String kind) throws IOException {
        try (Stream<Path> all = Files.list(folder.resolve("zookeeper/version-2"))) {
            List<Path> files = all.filter(file -> file.getFileName().toString().matches(kind + "(?![01]$).*"))
                    .toList();
            assertThat(files).hasSize(1);
            return files.get(0);
        }
    }
}
