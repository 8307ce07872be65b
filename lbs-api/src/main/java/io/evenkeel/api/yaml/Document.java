package io.evenkeel.api.yaml;

import com.google.common.io.CharStreams;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * One YAML file, and the problems found in it so far. Nothing here throws on bad input: read everything from {@link
 * #root()}, then use the result only if {@link #problems()} is empty.
 *
 * <pre>{@code
 * Document document = Document.parse(bytes);
 * Fields top = document.root().fields("size", "interval");
 * int size = top.get("size").integer(1, 1000).orElse(10);
 * document.problems().forEach(problem -> err.println(problem.describe(fileName)));
 * }</pre>
 */
public final class Document {
    public static final int MAX_BYTES = 8 << 20;
    static final int MAX_PROBLEMS = 100;

    private final Set<Problem> problems = new LinkedHashSet<>();
    private String text = "";
    private YamlNode root = new YamlNode.Absent(1);
    private boolean readable;
    private boolean blank;
    private int problemsLeftOut;

    private Document() {}

    /** A caller need read no more than {@link #MAX_BYTES} + 1 bytes of a file. */
    public static Document parse(byte[] bytes) {
        Document document = new Document();
        if (bytes.length > MAX_BYTES) {
            document.report(Problem.at(1, "a larger file", "at most " + (MAX_BYTES >> 20) + " MiB"));
            return document;
        }
        try {
            document.text = CharStreams.toString(new YamlUnicodeReader(new ByteArrayInputStream(bytes)));
        } catch (IOException e) {
            document.report(Problem.at(1, "bytes of another encoding", SyntaxErrors.ENCODING));
            return document;
        }
        document.blank = document.text.isBlank();
        Composer.compose(document.text, document::report).ifPresent(node -> {
            document.root = node;
            document.readable = true;
        });
        return document;
    }

    /** Absent if the file has no content, or is not {@link #isReadable() readable}. */
    public Value root() {
        return new Value(this, "", root.line(), root);
    }

    /** The file as it was written. */
    public String text() {
        return text;
    }

    /** Whether the file is YAML at all. If not, there is no point in reporting the keys that it lacks. */
    public boolean isReadable() {
        return readable;
    }

    /** Whether the file holds nothing but white space, not even a comment. */
    public boolean isBlank() {
        return blank;
    }

    /** In the order of their lines. */
    public List<Problem> problems() {
        List<Problem> sorted = new ArrayList<>(problems);
        sorted.sort(Comparator.comparingInt(Problem::line));
        if (problemsLeftOut > 0) {
            int lastLine = sorted.get(sorted.size() - 1).line();
            sorted.add(Problem.at(lastLine, problemsLeftOut + " more errors", "none; fix the ones above to see them"));
        }
        return List.copyOf(sorted);
    }

    void report(Problem problem) {
        if (problems.size() < MAX_PROBLEMS) {
            problems.add(problem);
        } else {
            problemsLeftOut++;
        }
    }
}
