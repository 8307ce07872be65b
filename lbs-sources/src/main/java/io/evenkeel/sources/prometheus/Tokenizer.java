package io.evenkeel.sources.prometheus;

import java.util.OptionalDouble;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the tokens that queries and pages have in common, skipping spaces before each. */
final class Tokenizer {
    static final Pattern NUMBER = Pattern.compile("([0-9]++\\.?[0-9]*+|\\.[0-9]++)([eE][-+]?[0-9]++)?");
    private static final Pattern CODE_POINT = Pattern.compile("x[0-7]\\p{XDigit}|u\\p{XDigit}{4}");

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

    boolean isAt(String token) {
        return !atEnd() && text.startsWith(token, at);
    }

    boolean isAtQuote() {
        return !atEnd() && "\"'`".indexOf(text.charAt(at)) >= 0;
    }

    boolean take(String token) {
        boolean found = isAt(token);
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

    /** Everything up to the next space. */
    String word() {
        return span(c -> !Character.isWhitespace(c));
    }

    /** A string of a page, which escapes only its quote, the backslash and the line break. */
    String pageString() {
        return string(false);
    }

    /** A string of a query, in any of three kinds of quotes. Backticks have no escapes. */
    String queryString() {
        return string(true);
    }

    private String string(boolean inQuery) {
        if (!isAtQuote()) {
            throw unexpected("a value in quotes");
        }
        char quote = text.charAt(at++);
        int end = text.indexOf(quote, at);
        String plain = end < 0 ? null : text.substring(at, end);
        if (plain != null && plain.indexOf('\\') < 0) {
            at = end + 1;
            return plain;
        }
        StringBuilder value = new StringBuilder();
        while (at < text.length()) {
            char c = text.charAt(at++);
            if (c == quote) {
                return value.toString();
            }
            value.append(c == '\\' && quote != '`' && at < text.length() ? escape(quote, inQuery) : c);
        }
        throw unexpected("a closing quote");
    }

    /** An unknown escape stays as it is, for regular expressions. */
    private char escape(char quote, boolean inQuery) {
        int known = (inQuery ? quote + "\\ntr" : quote + "\\n").indexOf(text.charAt(at));
        if (known >= 0) {
            at++;
            return (quote + "\\\n\t\r").charAt(known);
        }
        Matcher code = CODE_POINT.matcher(text).region(at, text.length());
        if (inQuery && code.lookingAt()) {
            at = code.end();
            return (char) Integer.parseInt(code.group().substring(1), 16);
        }
        return '\\';
    }

    private String span(IntPredicate wanted) {
        int start = atEnd() ? text.length() : at;
        while (at < text.length() && wanted.test(text.charAt(at))) {
            at++;
        }
        return text.substring(start, at);
    }

    Unexpected unexpected(String expected) {
        return new Unexpected(expected + (atEnd() ? " at the end" : " at character " + (at + 1)));
    }
}
