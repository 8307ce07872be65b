package io.evenkeel.config.file;

import static io.evenkeel.config.file.ServiceFileParserTest.CLEAN;
import static io.evenkeel.config.file.ServiceFileParserTest.ROUTED;
import static io.evenkeel.config.file.ServiceFileParserTest.config;
import static io.evenkeel.config.file.ServiceFileParserTest.parse;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.db.settings.ConfigJson;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ServiceFilePropertyTest {
    /** The effective settings are a service file too, so the parser and the stored form are tested against each other. */
    @Property(seed = "1", tries = 2000)
    void aDamagedFileIsExplainedOrReadsBackFromItsEffectiveSettings(@ForAll("damagedFiles") String text) {
        ServiceFile file = parse(text);
        assertThat(file.problems().isEmpty()).isEqualTo(file.config() != null);
        assertThat(file.problems()).allSatisfy(problem -> {
            assertThat(problem.line()).isBetween(1, (int) text.lines().count() + 1);
            assertThat(problem.describe("f")).hasLineCount(1).hasSizeLessThan(600);
        });
        if (file.config() != null) {
            assertThat(config(ConfigJson.write(file.config()).toString())).isEqualTo(file.config());
        }
    }

    @Property(seed = "2", tries = 1000)
    void lineEndingsChangeNeitherTheSettingsNorTheLinesOfErrors(@ForAll("damagedFiles") String text) {
        ServiceFile unix = parse(text);
        ServiceFile windows = parse(text.replace("\n", "\r\n"));
        assertThat(windows.config()).isEqualTo(unix.config());
        assertThat(Lists.transform(windows.problems(), Problem::line))
                .isEqualTo(Lists.transform(unix.problems(), Problem::line));
    }

    @Provide
    Arbitrary<String> damagedFiles() {
        record Edit(int at, int removed, String inserted) {}
        Arbitrary<List<Edit>> edits = Combinators.combine(
                        Arbitraries.integers().between(0, ROUTED.length()),
                        Arbitraries.of(0, 0, 1, 3, ROUTED.length()),
                        Arbitraries.of(
                                "", " ", "\t", "\n", ":", "- ", "&a ", "*a", "<<: ", "!", "'", "\"", "\"\\U", "[", "}",
                                "|", "? ", "#", "%", "---\n", "9", ".", "é", "😀", "\u0085", "\0"))
                .as(Edit::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3);
        return Combinators.combine(Arbitraries.of(CLEAN, ROUTED), edits).as((file, all) -> {
            StringBuilder text = new StringBuilder(file);
            for (Edit edit : all) {
                int at = edit.at() % (text.length() + 1);
                text.replace(at, at + edit.removed(), edit.inserted());
            }
            return text.toString();
        });
    }
}
