package io.evenkeel.sources.prometheus;

import io.evenkeel.api.Durations;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Arithmetic on the series of a page, in a small part of PromQL. It gives one number. */
public sealed interface Query {
    /** Throws an {@link InvalidValueException} that says where the text goes wrong. */
    static Query parse(String field, String text) {
        return QueryParser.parse(field, text, false);
    }

    /**
     * The same for a count of failures. Most libraries show such a series only once there has been a failure, so a selector
     * that matches none is 0, provided that the page has its metric.
     */
    static Query parseFailures(String field, String text) {
        return QueryParser.parse(field, text, true);
    }

    Answer evaluate(Scrape scrape);

    /** The places where it reads the page. */
    Stream<Series> terms();

    /** The same, as if the page lacked the series that have an unwanted value in any of these labels. */
    Query without(List<String> labels, Predicate<String> unwanted);

    record Constant(double value) implements Query {
        @Override
        public Answer evaluate(Scrape scrape) {
            return new Answer.Known(value, true);
        }

        @Override
        public Stream<Series> terms() {
            return Stream.empty();
        }

        @Override
        public Query without(List<String> labels, Predicate<String> unwanted) {
            return this;
        }
    }

    record Arithmetic(Query left, DoubleBinaryOperator operator, Query right) implements Query {
        @Override
        public Answer evaluate(Scrape scrape) {
            Answer first = left.evaluate(scrape);
            Answer second = right.evaluate(scrape);
            if (first instanceof Answer.Known a && second instanceof Answer.Known b) {
                return new Answer.Known(operator.applyAsDouble(a.value(), b.value()), a.repeated() && b.repeated());
            }
            return first instanceof Answer.Known || second instanceof Answer.Unknown ? second : first;
        }

        @Override
        public Stream<Series> terms() {
            return Stream.concat(left.terms(), right.terms());
        }

        @Override
        public Query without(List<String> labels, Predicate<String> unwanted) {
            return new Arithmetic(left.without(labels, unwanted), operator, right.without(labels, unwanted));
        }
    }

    /** The selected series, or their rates per second, folded into one number. */
    record Series(SeriesSelector selector, boolean rate, ToDoubleFunction<DoubleStream> fold, boolean zeroIfNone)
            implements Query {
        @Override
        public Answer evaluate(Scrape scrape) {
            String metric = selector.metric();
            Collection<SeriesState> all = scrape.series(selector);
            if (!scrape.has(metric)) {
                return new Answer.Unknown("the page has no metric " + metric);
            }
            if (all.isEmpty()) {
                return zeroIfNone
                        ? new Answer.Known(0, false)
                        : new Answer.Unknown("no series of " + metric + " matches");
            }
            List<SeriesState> live =
                    all.stream().filter(series -> !series.isStale(scrape.at())).toList();
            if (live.isEmpty()) {
                return new Answer.Unknown("the timestamps of " + metric + " have stood still for "
                        + Durations.format(SeriesState.LOOKBACK));
            }
            double[] values = live.stream()
                    .map(series -> rate ? series.rate() : Double.valueOf(series.value()))
                    .filter(Objects::nonNull)
                    .mapToDouble(Double::doubleValue)
                    .toArray();
            return values.length == 0
                    ? new Answer.Pending()
                    : new Answer.Known(
                            fold.applyAsDouble(DoubleStream.of(values)),
                            live.stream().allMatch(SeriesState::repeated));
        }

        @Override
        public Stream<Series> terms() {
            return Stream.of(this);
        }

        @Override
        public Query without(List<String> labels, Predicate<String> unwanted) {
            Stream<SeriesSelector.Condition> more =
                    labels.stream().map(label -> new SeriesSelector.Condition(label, unwanted.negate()));
            List<SeriesSelector.Condition> all =
                    Stream.concat(selector.conditions().stream(), more).toList();
            return new Series(new SeriesSelector(selector.metric(), all), rate, fold, zeroIfNone);
        }
    }
}
