package io.evenkeel.config.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.config.StoredService.Origin;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest {
    private static final Backup BACKUP = backup(0, "cart", "checkout");

    @Test
    void readsBackAlsoAfterWindowsHasConvertedIt() {
        assertThat(Backup.decode(BACKUP.encode())).isEqualTo(BACKUP);
        String windows = new String(BACKUP.encode(), UTF_8).replace("\n", "\r\n");
        for (Charset encoding : List.of(UTF_8, UTF_16LE)) {
            assertThat(Backup.decode(("\uFEFF" + windows).getBytes(encoding))).isEqualTo(BACKUP);
        }
    }

    @Test
    void oneThatWasSavedInAnotherEncodingIsToldSo() {
        for (Charset encoding : List.of(ISO_8859_1, UTF_16LE)) {
            assertThatThrownBy(() -> Backup.decode(new String(BACKUP.encode(), UTF_8).getBytes(encoding)))
                    .isInstanceOf(InvalidValueException.class)
                    .hasMessageContaining("in UTF-8");
        }
    }

    @Test
    void everyTruncationAndEveryChangedByteIsRefused() {
        byte[] whole = BACKUP.encode();
        for (int i = 0; i < whole.length - 1; i++) {
            byte[] changed = whole.clone();
            changed[i] ^= 1;
            for (byte[] damaged : List.of(changed, Arrays.copyOf(whole, i))) {
                assertThatThrownBy(() -> Backup.decode(damaged), "byte %d", i)
                        .isInstanceOf(InvalidValueException.class);
            }
        }
    }

    @Test
    void aLaterFormatAsksForALaterRelease() {
        assertThatThrownBy(() -> Backup.decode("{\"evenkeel_backup\":2}".getBytes(UTF_8)))
                .hasMessageContaining("newer Evenkeel");
    }

    @Test
    void aFolderKeepsTheNewestThatDifferAndNeverAnEmptyOne(@TempDir Path path) throws IOException {
        Files.writeString(path.resolve("notes.txt"), "");
        BackupFolder folder = new BackupFolder(path, 2);
        for (Backup backup : List.of(backup(1, "a"), backup(2, "b"), backup(3, "c"), backup(4, "c"), backup(5))) {
            folder.save(backup);
        }
        try (Stream<Path> files = Files.list(path)) {
            assertThat(files.map(file -> file.getFileName().toString()))
                    .containsExactlyInAnyOrder(
                            "notes.txt", "config-19700101T000002.000Z.jsonl", "config-19700101T000003.000Z.jsonl");
        }
    }

    @Test
    void theLastBackupOfAServiceThatCannotBeReadIsNotPushedOut(@TempDir Path path) throws IOException {
        BackupFolder folder = new BackupFolder(path, 1);
        folder.save(backup(1, "cart", "a"));

        for (int second = 2; second < 5; second++) {
            folder.save(new Backup(Instant.ofEpochSecond(second), List.of(service("a" + second)), List.of("cart")));
        }

        assertThat(path.toFile().list())
                .containsExactlyInAnyOrder("config-19700101T000001.000Z.jsonl", "config-19700101T000004.000Z.jsonl");
    }

    private static Backup backup(int second, String... services) {
        return new Backup(
                Instant.ofEpochSecond(second),
                Stream.of(services).map(BackupTest::service).toList(),
                List.of());
    }

    private static Backup.Service service(String name) {
        Revision revision = new Revision(1, Instant.EPOCH, "files", "zürich.yaml", ServiceConfig.defaults(name));
        return new Backup.Service(name, new Accepted(revision, new Origin("files", "f", "d"), false, null), List.of());
    }
}
