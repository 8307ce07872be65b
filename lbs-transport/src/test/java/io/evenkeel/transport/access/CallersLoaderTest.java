package io.evenkeel.transport.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CallersLoaderTest {
    @TempDir
    Path folder;

    private final List<String> complaints = new ArrayList<>();
    private CallersLoader loader;

    @BeforeEach
    void start() throws IOException {
        for (String name : List.of("a", "b", "c")) {
            Files.writeString(folder.resolve(name), token(name));
        }
        list("a", "b", "c");
        restart();
        assertThat(admitted()).isEqualTo("abc");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "revoked", "the-token-of-caller-c"})
    void aTokenEndsWhenItsFileNoLongerHoldsItAndNoOtherDoes(String content) throws IOException {
        Files.writeString(folder.resolve("a"), content);

        assertThat(admitted()).isEqualTo("bc");
        assertThat(admitted()).isEqualTo("bc");
        assertThat(complaints).singleElement().asString().contains("A token of a is refused", "callers[0].token_file");
    }

    @Test
    void aDeletedTokenFileHoldsUpNeitherLaterEditsNorARestartAndMayComeBack() throws IOException {
        Files.delete(folder.resolve("a"));
        assertThat(admitted()).isEqualTo("bc");

        list("a", "c");
        assertThat(admitted()).isEqualTo("c");
        restart();
        assertThat(admitted()).isEqualTo("c");

        Files.writeString(folder.resolve("a"), token("a"));
        assertThat(admitted()).isEqualTo("ac");
        assertThat(complaints).isEmpty();
    }

    @Test
    void aTokenCanBeRevokedWhileTheAccessFileIsBroken() throws IOException {
        Files.writeString(folder.resolve("access.yaml"), "callers: [");
        Files.delete(folder.resolve("b"));

        assertThat(admitted()).isEqualTo("ac");
        assertThat(complaints).hasSize(2);
    }

    @Test
    void theLastCallerCanBeRemovedToo() throws IOException {
        list();

        assertThat(admitted()).isEmpty();
    }

    @Test
    void aMisspeltTokenFileIsAMistakeAndNotARevocation() throws IOException {
        list("misspelt");

        assertThat(admitted()).isEqualTo("abc");
        assertThat(complaints).singleElement().asString().contains("Keeping the last good access file", "misspelt");
        restart();
        assertThatThrownBy(this::admitted).hasMessageContainingAll("misspelt", "a file that exists");
    }

    private void restart() {
        loader = new CallersLoader(() -> AccessFile.read(folder.resolve("access.yaml")));
    }

    private void list(String... names) throws IOException {
        Files.writeString(
                folder.resolve("access.yaml"),
                Stream.of(names)
                        .map(name -> "{name: " + name + ", token_file: " + name + ", rights: [read]}")
                        .collect(Collectors.joining(", ", "callers: [", "]")));
    }

    /** Reads the files again, and returns whom the first tokens are taken for. */
    private String admitted() {
        complaints.clear();
        Callers callers = loader.load(complaints::add);
        return Stream.of("a", "b", "c")
                .flatMap(name -> callers.forToken(token(name)).stream())
                .map(Caller::name)
                .collect(Collectors.joining());
    }

    private static String token(String name) {
        return "the-token-of-caller-" + name;
    }
}
