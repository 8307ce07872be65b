package io.evenkeel.agent.query;

import java.util.DoubleSummaryStatistics;
import java.util.function.DoubleBinaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Arithmetic on the series of a page, in a small part of PromQL. It gives one number, or NaN if that is not known. */
public sealed interface Query {
    /** Throws an {@link InvalidValueException} that says where the text goes wrong. */
    static Query parse(String field, String text) {
        return QueryParser.parse(field, text);
    }

    /**
     * Works the query out.
     *
     * @param before the scrape before {@code now}, if there was one
     * @param absent stands for a selector that matches nothing
     */
    double evaluate(@Nullable Scrape before, Scrape now, double absent);

    Stream<SeriesSelector> selectors();

    record Constant(double value) implements Query {
        @Override
        public double evaluate(@Nullable Scrape before, Scrape now, double absent) {
            return value;
        }

        @Override
        public Stream<SeriesSelector> selectors() {
            return Stream.empty();
        }
    }

    record Arithmetic(Query left, DoubleBinaryOperator operator, Query right) implements Query {
        @Override
        public double evaluate(@Nullable Scrape before, Scrape now, double absent) {
            return operator.applyAsDouble(left.evaluate(before, now, absent), right.evaluate(before, now, absent));
        }

        @Override
        public Stream<SeriesSelector> selectors() {
            return Stream.concat(left.selectors(), right.selectors());
        }
    }

    /** The selected series, or their rates per second, folded into one number. */
    record Series(SeriesSelector selector, boolean rate, ToDoubleFunction<DoubleSummaryStatistics> fold)
            implements Query {
        @Override
        public double evaluate(@Nullable Scrape before, Scrape now, double absent) {
            if (rate && before == null) {
                return Double.NaN;
            }
            DoubleSummaryStatistics all = new DoubleSummaryStatistics();
            now.series(selector).forEach((series, value) -> {
                if (rate && before != null) {
                    // A counter that is new, or that fell because its process restarted, has counted up from zero.
                    double earlier = before.series(selector).getOrDefault(series, 0.0);
                    all.accept((value < earlier ? value : value - earlier) * 1e9 / (now.at() - before.at()));
                } else {
                    all.accept(value);
                }
            });
            return all.getCount() == 0 ? absent : fold.applyAsDouble(all);
        }

        @Override
        public Stream<SeriesSelector> selectors() {
            return Stream.of(selector);
        }
    }
}
