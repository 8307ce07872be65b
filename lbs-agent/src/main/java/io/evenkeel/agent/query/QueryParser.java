package io.evenkeel.agent.query;

import io.evenkeel.api.InvalidValueException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * Reads a {@link Query}, by recursive descent.
 *
 * <pre>
 * sum      = product { ("+" | "-") product }
 * product  = term { ("*" | "/") term }
 * term     = number | "(" sum ")" | ("sum" | "avg" | "max") "(" series ")" | series
 * series   = "rate" "(" selector ")" | selector
 * selector = name [ "{" { name ("=" | "!=" | "=~" | "!~") string [","] } "}" ]
 * </pre>
 */
final class QueryParser {
    /** This also bounds the depth of recursion. */
    static final int MAX_LENGTH = 1000;

    private static final Map<String, ToDoubleFunction<DoubleSummaryStatistics>> FOLDS = Map.of(
            "sum", DoubleSummaryStatistics::getSum,
            "avg", DoubleSummaryStatistics::getAverage,
            "max", DoubleSummaryStatistics::getMax);

    private final Cursor cursor;

    private QueryParser(String text) {
        cursor = new Cursor(text);
    }

    static Query parse(String field, String text) {
        if (text.length() > MAX_LENGTH) {
            throw new InvalidValueException(field, text, "at most " + MAX_LENGTH + " characters");
        }
        try {
            QueryParser parser = new QueryParser(text);
            Query query = parser.sum();
            if (!parser.cursor.atEnd()) {
                throw parser.cursor.unexpected("+, -, * or /");
            }
            return query;
        } catch (Cursor.Unexpected e) {
            throw new InvalidValueException(field, text, String.valueOf(e.getMessage()));
        }
    }

    private Query sum() {
        Query query = product();
        while (true) {
            if (cursor.take("+")) {
                query = new Query.Arithmetic(query, (a, b) -> a + b, product());
            } else if (cursor.take("-")) {
                query = new Query.Arithmetic(query, (a, b) -> a - b, product());
            } else {
                return query;
            }
        }
    }

    private Query product() {
        Query query = term();
        while (true) {
            if (cursor.take("*")) {
                query = new Query.Arithmetic(query, (a, b) -> a * b, term());
            } else if (cursor.take("/")) {
                query = new Query.Arithmetic(query, (a, b) -> a / b, term());
            } else {
                return query;
            }
        }
    }

    private Query term() {
        if (cursor.take("(")) {
            return closed(sum());
        }
        OptionalDouble number = cursor.number();
        if (number.isPresent()) {
            return new Query.Constant(number.getAsDouble());
        }
        String name = cursor.name();
        if (name.isEmpty()) {
            throw cursor.unexpected("a metric or a number");
        }
        ToDoubleFunction<DoubleSummaryStatistics> fold = FOLDS.get(name);
        return fold != null && cursor.take("(")
                ? closed(series(cursor.name(), fold))
                : series(name, DoubleSummaryStatistics::getSum);
    }

    private Query series(String name, ToDoubleFunction<DoubleSummaryStatistics> fold) {
        if (!cursor.take("(")) {
            return new Query.Series(selector(name), false, fold);
        }
        if (!name.equals("rate")) {
            throw cursor.unexpected("no function but rate, within sum, avg or max,");
        }
        return closed(new Query.Series(selector(cursor.name()), true, fold));
    }

    private Selector selector(String metric) {
        if (metric.isEmpty()) {
            throw cursor.unexpected("a metric");
        }
        List<Selector.Condition> conditions = new ArrayList<>();
        if (cursor.take("{")) {
            while (!cursor.take("}")) {
                String label = cursor.name();
                if (label.isEmpty()) {
                    throw cursor.unexpected("a label or '}'");
                }
                conditions.add(new Selector.Condition(label, condition()));
                cursor.take(",");
            }
        }
        if (cursor.take("[")) {
            throw cursor.unexpected("no range, since a rate covers the time between two samples,");
        }
        return new Selector(metric, List.copyOf(conditions));
    }

    private Predicate<String> condition() {
        if (cursor.take("=~")) {
            return pattern();
        }
        if (cursor.take("!~")) {
            return pattern().negate();
        }
        if (cursor.take("!=")) {
            return Predicate.not(cursor.quoted()::equals);
        }
        cursor.require("=");
        return cursor.quoted()::equals;
    }

    private Predicate<String> pattern() {
        try {
            return Pattern.compile(cursor.quoted()).asMatchPredicate();
        } catch (PatternSyntaxException e) {
            throw cursor.unexpected("a regular expression (" + e.getDescription() + ")");
        }
    }

    private Query closed(Query query) {
        cursor.require(")");
        return query;
    }
}
