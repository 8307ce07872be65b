package io.evenkeel.control.signals;

import com.google.common.collect.Lists;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.control.evidence.Reading;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a pool's endpoints are compared with. Medians keep one wrong reporter from moving anyone else's signal.
 *
 * @param typical the medians, of the service's metrics and of requests alone
 * @param fraction the greatest of those that is a fraction of capacity; NaN where there are only requests in flight
 * @param upperFraction the upper quartile of each endpoint's greatest fraction, which a hung majority cannot hide
 * @param upperRps the upper quartile of requests a second, which a few idle endpoints cannot hide
 * @param failureRate the fraction of requests that an endpoint may fail and be no worse than the others
 */
public record Baseline(Load typical, double fraction, double upperFraction, double upperRps, double failureRate) {
    private static final int SMALL = 20;

    /** Those in slow start are lightly loaded on purpose, so they are a standard only where nobody else reports. */
    public static Baseline of(List<Member> members, Set<Metric> metrics) {
        List<Reading> heard = new ArrayList<>(members.size());
        List<Load> warm = new ArrayList<>(members.size());
        for (Member member : members) {
            if (member.state() != Endpoint.State.SILENT && !member.evidence().isEmpty()) {
                heard.add(member.reading());
                if (member.ramp() >= 1) {
                    warm.add(member.reading().figures());
                }
            }
        }
        List<Load> standard = warm.isEmpty() ? Lists.transform(heard, Reading::figures) : warm;
        Sample rates = Sample.of(standard, figures -> figures.value(Figure.RPS));
        Map<Figure, Double> medians = new EnumMap<>(Map.of(Figure.RPS, middle(rates)));
        metrics.forEach(metric -> medians.put(metric.figure(), typical(standard, metrics, metric)));
        Load typical = Load.of(figure -> medians.getOrDefault(figure, Double.NaN));
        return new Baseline(
                typical,
                typical.greatestFraction(metrics),
                Sample.of(standard, figures -> figures.greatestFraction(metrics))
                        .quantile(0.75),
                Math.max(rates.quantile(0.75), typical.value(Figure.RPS)),
                failureRate(heard));
    }

    private static double typical(List<Load> standard, Set<Metric> metrics, Metric metric) {
        Sample sample = Sample.of(standard, figures -> figures.value(metric.figure()));
        double median = middle(sample);
        return metric == Metric.INFLIGHT ? Math.min(median, mostInflight(standard, metrics)) : median;
    }

    /** Where half of a small pool has stalled, the median is itself a long queue. The other half shows what goes with the pool's load. */
    private static double mostInflight(List<Load> standard, Set<Metric> metrics) {
        if (standard.size() > SMALL) {
            return Double.POSITIVE_INFINITY;
        }
        double perLoad = Sample.of(
                        standard, figures -> figures.value(Figure.INFLIGHT) / figures.greatestFraction(metrics))
                .quantile(0.5);
        double most = 2
                * perLoad
                * Sample.of(standard, figures -> figures.greatestFraction(metrics))
                        .median();
        return most > 0 ? most : Double.POSITIVE_INFINITY;
    }

    /** From the lower quartile, so that the healthy are the standard even when most endpoints fail. */
    private static double failureRate(List<Reading> readings) {
        if (readings.stream().allMatch(reading -> reading.failures() == 0)) {
            return 0;
        }
        List<Reading> counted = readings.stream()
                .filter(reading -> reading.requests() > 0 && reading.figures().has(Figure.EPS))
                .toList();
        Sample rates = Sample.of(counted, reading -> reading.failures() / reading.requests());
        double mean = rates.mean();
        if (!(mean > 0)) {
            return 0;
        }
        // Chance alone spreads the rates, the more so the fewer the requests.
        double chance = Math.sqrt(mean
                * Math.max(0, 1 - mean)
                * counted.size()
                / (counted.stream().mapToDouble(Reading::requests).sum() + 1));
        return 1.2 * rates.quantile(0.25) + 2 * chance;
    }

    /** The median, or the mean where most figures are zero. */
    private static double middle(Sample sample) {
        double median = sample.median();
        return median > 0 ? median : sample.mean();
    }
}
