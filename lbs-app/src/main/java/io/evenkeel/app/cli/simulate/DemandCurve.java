package io.evenkeel.app.cli.simulate;

import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads {@code clients.demand}: figures from a CSV file or a list, and the time between them. */
final class DemandCurve {
    private static final String EVERY = "the time from one figure to the next, such as 30m";

    private DemandCurve() {}

    /**
     * A factor for each round, of which the greatest figure's is 1.
     *
     * @param timed whether the time between figures must be given, since it decides the result
     */
    static List<Double> read(Value value, Path beside, boolean timed) {
        List<Double> figures = List.of();
        int step = 1;
        if (value.isMapping()) {
            Fields fields = value.fields(Stream.concat(CsvTrace.KEYS.stream(), Stream.of("values", "every"))
                    .toArray(String[]::new));
            if (fields.get("values").isAbsent()) {
                figures = CsvTrace.read(fields, beside, FleetFile.MAX_ROUNDS, 0);
            } else {
                CsvTrace.KEYS.forEach(key -> FleetFile.refuse(fields.get(key), "nothing: values gives the figures"));
                figures = listed(fields.get("values"));
            }
            Value every = timed ? fields.get("every").required(EVERY) : fields.get("every");
            step = FleetFile.rounds(every, 1, Duration.ofDays(1)).orElse(1);
        } else if (timed) {
            FleetFile.refuse(value, "{file: PATH, every: TIME} or {values: [...], every: TIME}, with " + EVERY);
        } else if (!value.isAbsent()) {
            figures = value.isList() ? listed(value) : CsvTrace.read(value, beside, FleetFile.MAX_ROUNDS, 0);
        }
        return figures.isEmpty() ? List.of(1.0) : joined(figures, step);
    }

    private static List<Double> listed(Value values) {
        List<Value> items = values.list();
        List<Double> figures =
                items.stream().flatMap(item -> item.number(0, 1e15).stream()).toList();
        if (figures.stream().anyMatch(figure -> figure > 0)) {
            return CsvTrace.scale(figures, 0);
        }
        if (values.isList() && figures.size() == items.size()) {
            values.reject("no number above 0", "one at least");
        }
        return List.of();
    }

    /** By straight lines: a step every half hour would be a burst that the measured service never had. */
    private static List<Double> joined(List<Double> figures, int step) {
        long rounds = Math.min(FleetFile.MAX_ROUNDS, (figures.size() - 1L) * step + 1);
        return IntStream.range(0, (int) rounds)
                .mapToObj(round -> {
                    double from = figures.get(round / step);
                    return round % step == 0
                            ? from
                            : from + (figures.get(round / step + 1) - from) * (round % step) / step;
                })
                .toList();
    }
}
