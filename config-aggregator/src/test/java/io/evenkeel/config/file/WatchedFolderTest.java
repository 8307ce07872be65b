package io.evenkeel.config.file;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real files, and a clock that moves only when told to. */
class WatchedFolderTest {
    private static final Duration MOMENT = WatchedFolder.SETTLE.dividedBy(2);

    private Path root;
    private WatchedFolder folder;
    private Instant now;

    @BeforeEach
    void start(@TempDir Path temp) throws IOException {
        root = Files.createDirectory(temp.resolve("services"));
        write("cart.yaml", "interval: 1s\n");
        folder = new WatchedFolder(root, ServiceFileParserTest.PARSER, new ListedLimit(3));
        now = Instant.now().plusSeconds(60);
        assertThat(scan()).containsExactly("cart.yaml 1");
    }

    @Test
    void aFileThatIsStillBeingWrittenKeepsItsEarlierContentAndDelaysNoOther() throws IOException {
        write("cart.yaml", "");
        write("checkout.yaml", "interval: 7s");
        for (String piece : List.of("# one\n", "picker: p2c\n", "# two\n", "interval: 2s\n")) {
            assertThat(scan()).contains("cart.yaml 1");
            Files.writeString(root.resolve("cart.yaml"), piece, APPEND);
        }
        assertThat(scan()).containsExactly("cart.yaml 1", "checkout.yaml 7");
        assertThat(settle()).containsExactly("cart.yaml 2", "checkout.yaml 7");
    }

    @Test
    void anEditorsRenamesAndTemporaryFilesAreNeverSeen() throws IOException {
        Files.move(root.resolve("cart.yaml"), root.resolve("cart.yaml~"));
        for (String litter : List.of(".cart.yaml.swp", "#cart.yaml#", "cart.yaml.tmp", "4913", ".git/x.yaml")) {
            write(litter, "{");
        }
        Files.createSymbolicLink(root.resolve(".#cart.yaml"), Path.of("me@host.123"));
        assertThat(scan()).containsExactly("cart.yaml 1");
        write("cart.yaml", "interval: 2s");
        assertThat(scan()).containsExactly("cart.yaml 1");
        assertThat(settle()).containsExactly("cart.yaml 2");
    }

    @Test
    void aMovedFileIsNeverInBothPlacesOrInNeither() throws IOException {
        Files.move(
                root.resolve("cart.yaml"),
                Files.createDirectory(root.resolve("shop")).resolve("cart.YML"));
        for (int i = 0; i < 4; i++) {
            assertThat(scan()).hasSize(1);
        }
        assertThat(scan()).containsExactly("shop/cart.YML 1");
    }

    @Test
    void followsAConfigMapsSwapOfLinks() throws IOException {
        write("..v1/checkout.yaml", "interval: 2s");
        Files.createSymbolicLink(root.resolve("..data"), Path.of("..v1"));
        Files.createSymbolicLink(root.resolve("checkout.yaml"), Path.of("..data/checkout.yaml"));
        assertThat(settle()).containsExactly("cart.yaml 1", "checkout.yaml 2");

        write("..v2/checkout.yaml", "interval: 3s");
        Files.move(
                Files.createSymbolicLink(root.resolve("..data_tmp"), Path.of("..v2")),
                root.resolve("..data"),
                ATOMIC_MOVE);
        assertThat(settle()).containsExactly("cart.yaml 1", "checkout.yaml 3");
    }

    @Test
    void seesAnEditThatKeepsSizeAndModificationTime() throws IOException {
        FileTime before = Files.getLastModifiedTime(root.resolve("cart.yaml"));
        write("cart.yaml", "interval: 2s\n");
        Files.setLastModifiedTime(root.resolve("cart.yaml"), before);
        assertThat(settle()).containsExactly("cart.yaml 2");
    }

    @Test
    void linksThatLoopOrLeadNowhereHarmNoOtherFile() throws IOException {
        Files.createSymbolicLink(root.resolve("again"), root);
        Files.createSymbolicLink(root.resolve("knot"), Path.of("knot"));
        Files.createSymbolicLink(root.resolve("knot.yaml"), Path.of("knot.yaml"));
        Files.createSymbolicLink(root.resolve("lost.yaml"), Path.of("nowhere"));
        assertThat(settle()).containsExactly("cart.yaml 1", "knot.yaml refused", "lost.yaml refused");
    }

    @Test
    void aFolderThatIsReplacedIsFollowedAndLosesNothingMeanwhile() throws IOException {
        Files.move(root, root.resolveSibling("old"));
        now = now.plusSeconds(60);
        assertThatThrownBy(this::scan).isInstanceOf(NoSuchFileException.class);
        write("cart.yaml", "interval: 2s");
        assertThat(scan()).containsExactly("cart.yaml 1");
        assertThat(settle()).containsExactly("cart.yaml 2");
    }

    @Test
    void aFileThatListsMoreThanThereIsRoomForIsRefusedUntilThereIs() throws IOException {
        write("a.yaml", "endpoints: [127.0.0.1:1, 127.0.0.1:2]");
        write("b.yaml", "endpoints: [127.0.0.1:3, 127.0.0.1:4]");
        for (int i = 0; i < 10; i++) {
            settle();
        }
        assertThat(folder.files().get(0).problems()).isEmpty();
        assertThat(folder.files().get(1).problems().get(0).message()).contains("at most 3", "-Xmx");

        write("a.yaml", "endpoints: [127.0.0.1:1]");
        settle();
        settle();

        assertThat(folder.files()).allMatch(file -> file.config() != null);
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), text);
    }

    /** Each file, with its interval in seconds. */
    private List<String> scan() throws IOException {
        now = now.plus(MOMENT);
        folder.scan(now);
        return folder.files().stream()
                .map(file -> file.path() + " "
                        + (file.config() == null
                                ? "refused"
                                : file.config().interval().toSeconds()))
                .toList();
    }

    private List<String> settle() throws IOException {
        scan();
        scan();
        return scan();
    }
}
