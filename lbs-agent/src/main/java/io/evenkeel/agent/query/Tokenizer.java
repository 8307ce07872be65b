package io.evenkeel.agent.query;

import java.util.OptionalDouble;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the tokens that queries and pages have in common, skipping spaces before each. */
final class Tokenizer {
    private static final Pattern NUMBER = Pattern.compile("([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?");

    private final String text;
    private int at;

    /** The text does not go on as it must. The message completes the sentence "expected …". */
    static final class Unexpected extends RuntimeException {
        private Unexpected(String expected) {
            super(expected);
        }
    }

    Tokenizer(String text) {
        this.text = text;
    }

    boolean atEnd() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        return at == text.length();
    }

    /** How many characters have been read. */
    int position() {
        return at;
    }

    boolean take(String token) {
        boolean found = !atEnd() && text.startsWith(token, at);
        at += found ? token.length() : 0;
        return found;
    }

    void require(String token) {
        if (!take(token)) {
            throw unexpected("'" + token + "'");
        }
    }

    /** A metric's or a label's name. Empty if none comes next. */
    String name() {
        if (atEnd() || Character.isDigit(text.charAt(at))) {
            return "";
        }
        return span(c -> Character.isLetterOrDigit(c) || c == '_' || c == ':' || c == '.');
    }

    /** A number without a sign, if one comes next. */
    OptionalDouble number() {
        Matcher number = NUMBER.matcher(text);
        if (atEnd() || !number.region(at, text.length()).lookingAt()) {
            return OptionalDouble.empty();
        }
        at = number.end();
        return OptionalDouble.of(Double.parseDouble(number.group()));
    }

    /** Everything up to the first character that is not wanted. */
    String span(IntPredicate wanted) {
        int start = atEnd() ? text.length() : at;
        while (at < text.length() && wanted.test(text.charAt(at))) {
            at++;
        }
        return text.substring(start, at);
    }

    /** A string in either kind of quotes. An unknown escape stays as it is, for regular expressions. */
    String quoted() {
        if (!take("\"") && !take("'")) {
            throw unexpected("a value in quotes");
        }
        char quote = text.charAt(at - 1);
        StringBuilder value = new StringBuilder();
        while (at < text.length()) {
            char c = text.charAt(at++);
            if (c == quote) {
                return value.toString();
            }
            if (c == '\\' && at < text.length()) {
                char escaped = text.charAt(at++);
                value.append(
                        escaped == 'n'
                                ? "\n"
                                : escaped == quote || escaped == c ? String.valueOf(escaped) : "\\" + escaped);
            } else {
                value.append(c);
            }
        }
        throw unexpected("a closing quote");
    }

    Unexpected unexpected(String expected) {
        return new Unexpected(expected + (atEnd() ? " at the end" : " at character " + (at + 1)));
    }
}
