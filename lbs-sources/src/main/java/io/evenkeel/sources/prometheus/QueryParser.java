package io.evenkeel.sources.prometheus;

import com.google.re2j.PatternSyntaxException;
import io.evenkeel.api.InvalidValueException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/**
 * Reads a {@link Query}, by recursive descent.
 *
 * <pre>
 * sum      = product { ("+" | "-") product }
 * product  = term { ("*" | "/") term }
 * term     = number | "(" sum ")" | ("sum" | "avg" | "max") "(" series ")" | series
 * series   = "rate" "(" selector ")" | selector
 * selector = name [ "{" matchers "}" ] | "{" string [","] matchers "}"
 * matchers = { (name | string) ("=" | "!=" | "=~" | "!~") string [","] }
 * </pre>
 */
final class QueryParser {
    /** This also bounds the depth of recursion. */
    static final int MAX_LENGTH = 1000;

    private static final Map<String, ToDoubleFunction<DoubleStream>> FOLDS = Map.of(
            "sum", DoubleStream::sum,
            "avg", values -> values.average().orElse(Double.NaN),
            // As in PromQL, NaN is the greatest only where there is nothing else.
            "max", values -> values.filter(value -> !Double.isNaN(value)).max().orElse(Double.NaN));

    private final Tokenizer tokens;
    private final LabelPatterns patterns = new LabelPatterns();
    private final boolean zeroIfNone;

    private QueryParser(String text, boolean zeroIfNone) {
        this.zeroIfNone = zeroIfNone;
        tokens = new Tokenizer(text);
    }

    static Query parse(String field, String text, boolean zeroIfNone) {
        if (text.length() > MAX_LENGTH) {
            throw new InvalidValueException(field, text, "at most " + MAX_LENGTH + " characters");
        }
        try {
            QueryParser parser = new QueryParser(text, zeroIfNone);
            Query query = parser.sum();
            if (!parser.tokens.atEnd()) {
                throw parser.tokens.unexpected("+, -, * or /");
            }
            return query;
        } catch (Tokenizer.Unexpected e) {
            throw new InvalidValueException(field, text, String.valueOf(e.getMessage()));
        }
    }

    private Query sum() {
        Query query = product();
        while (true) {
            if (tokens.take("+")) {
                query = new Query.Arithmetic(query, (a, b) -> a + b, product());
            } else if (tokens.take("-")) {
                query = new Query.Arithmetic(query, (a, b) -> a - b, product());
            } else {
                return query;
            }
        }
    }

    private Query product() {
        Query query = term();
        while (true) {
            if (tokens.take("*")) {
                query = new Query.Arithmetic(query, (a, b) -> a * b, term());
            } else if (tokens.take("/")) {
                query = new Query.Arithmetic(query, (a, b) -> a / b, term());
            } else {
                return query;
            }
        }
    }

    private Query term() {
        if (tokens.take("(")) {
            return closed(sum());
        }
        OptionalDouble number = tokens.number();
        if (number.isPresent()) {
            return new Query.Constant(number.getAsDouble());
        }
        String name = tokens.name();
        if (name.isEmpty() && !tokens.isAt("{")) {
            throw tokens.unexpected("a metric or a number");
        }
        ToDoubleFunction<DoubleStream> fold = FOLDS.get(name);
        return fold != null && tokens.take("(") ? closed(series(tokens.name(), fold)) : series(name, DoubleStream::sum);
    }

    private Query series(String name, ToDoubleFunction<DoubleStream> fold) {
        if (!tokens.take("(")) {
            return new Query.Series(selector(name), false, fold, zeroIfNone);
        }
        if (!name.equals("rate")) {
            throw tokens.unexpected("no function but rate, within sum, avg or max,");
        }
        return closed(new Query.Series(selector(tokens.name()), true, fold, zeroIfNone));
    }

    private SeriesSelector selector(String name) {
        boolean braces = tokens.take("{");
        String metric = name;
        if (name.isEmpty() && braces && tokens.isAtQuote()) {
            metric = tokens.queryString();
            tokens.take(",");
        }
        if (metric.isEmpty()) {
            throw tokens.unexpected("a metric");
        }
        List<SeriesSelector.Condition> conditions = new ArrayList<>();
        if (braces) {
            while (!tokens.take("}")) {
                String label = tokens.isAtQuote() ? tokens.queryString() : tokens.name();
                if (label.isEmpty()) {
                    throw tokens.unexpected("a label or '}'");
                }
                conditions.add(new SeriesSelector.Condition(label, condition()));
                tokens.take(",");
            }
        }
        if (tokens.take("[")) {
            throw tokens.unexpected("no range, since a rate covers the time between two samples,");
        }
        return new SeriesSelector(metric, List.copyOf(conditions));
    }

    private Predicate<String> condition() {
        if (tokens.take("=~")) {
            return pattern();
        }
        if (tokens.take("!~")) {
            return pattern().negate();
        }
        if (tokens.take("!=")) {
            return Predicate.not(tokens.queryString()::equals);
        }
        tokens.require("=");
        return tokens.queryString()::equals;
    }

    private Predicate<String> pattern() {
        try {
            return patterns.compile(tokens.queryString())::matches;
        } catch (PatternSyntaxException e) {
            throw tokens.unexpected("a regular expression (" + e.getDescription() + ")");
        }
    }

    private Query closed(Query query) {
        tokens.require(")");
        return query;
    }
}
