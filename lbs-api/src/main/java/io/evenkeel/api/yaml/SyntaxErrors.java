package io.evenkeel.api.yaml;

import io.evenkeel.api.InvalidValueException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;

/** The parser says which token surprised it. This names the cause, where it is one of the usual few. */
final class SyntaxErrors {
    static final String ENCODING = "a file saved as UTF-8, or as UTF-16 with a byte order mark";

    private record Cause(Pattern pattern, String expected) {
        Cause(String regex, String expected) {
            this(Pattern.compile(regex, Pattern.MULTILINE | Pattern.UNIX_LINES), expected);
        }
    }

    private static final List<Cause> CAUSES = List.of(
            new Cause("^(<{7}|>{7}) ", "no merge conflict markers; finish the merge"),
            new Cause("^```", "YAML alone, without the Markdown fence around it"),
            new Cause("^ *+\t[ \t]*+[^\\s#]", "spaces for indentation, not tabs"),
            new Cause("^ *+-?\u00A0", "plain spaces for indentation, not non-breaking ones"),
            new Cause("[:-] \\[[0-9a-fA-F:.]++\\]:[0-9]", "quotes around an IPv6 address: \"[2001:db8::1]:8080\""),
            new Cause("^[ -]*+[a-z_]++:[^\\s:]", "a space after the colon"));

    private SyntaxErrors() {}

    /** {@code lastLine} is as far as the parser is known to have come. */
    static Problem explain(String written, RuntimeException error, int lastLine) {
        String text = written.replaceAll("\r\n?", "\n");
        if (error instanceof ReaderException bad) {
            return Problem.at(
                    lineOf(text, Math.max(0, text.indexOf(bad.getCodePoint()))),
                    String.format(Locale.ROOT, "U+%04X", bad.getCodePoint()),
                    "text without control characters, in " + ENCODING);
        }
        int line = lastLine;
        String detail = String.valueOf(error.getMessage());
        if (error instanceof MarkedYamlEngineException marked) {
            line = lineOf(marked.getProblemMark()).orElse(lastLine);
            detail = marked.getProblem();
            if (marked.getContext() != null && marked.getContextMark().isPresent()) {
                detail += ", " + marked.getContext() + " from line "
                        + lineOf(marked.getContextMark()).orElseThrow();
            }
        }
        for (Cause cause : CAUSES) {
            Matcher match = cause.pattern().matcher(text);
            if (match.find() && lineOf(text, match.start()) <= line) {
                return quoting(text, lineOf(text, match.start()), cause.expected());
            }
        }
        if (detail.startsWith("mapping values are not allowed")) {
            return quoting(
                    text, line, "the indentation of the keys beside it, or quotes around a value that has \": \"");
        }
        String reason = detail.length() > 200 ? InvalidValueException.printable(detail) : detail;
        return quoting(text, line, "valid YAML (" + reason.replaceAll("\\p{Cc}", "?") + ")");
    }

    /** An error at the very end of the file is put on its last line. */
    private static Problem quoting(String text, int line, String expected) {
        int shown = (int) Math.max(1, Math.min(line, text.lines().count()));
        return Problem.at(
                shown, text.lines().skip(shown - 1L).findFirst().orElse("").strip(), expected);
    }

    private static Optional<Integer> lineOf(Optional<Mark> mark) {
        return mark.map(present -> present.getLine() + 1);
    }

    private static int lineOf(String text, int index) {
        return 1 + (int) text.chars().limit(index).filter(c -> c == '\n').count();
    }
}
