package io.evenkeel.app.cli.simulate;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.google.common.primitives.Doubles;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Reads measured speeds or demand from one column of a CSV file, whose first line names its columns. */
final class CsvTrace {
    static final List<String> KEYS = List.of("file", "column", "skip", "rows");

    private static final String USUAL_COLUMN = "value";
    private static final CsvMapper CSV = CsvMapper.builder()
            .enable(CsvParser.Feature.WRAP_AS_ARRAY, CsvParser.Feature.SKIP_EMPTY_LINES, CsvParser.Feature.TRIM_SPACES)
            .build();

    private CsvTrace() {}

    /**
     * The figures as fractions of the greatest, none below {@code least}; or none, after a problem has been reported.
     *
     * @param value a path, or a mapping that also says which column and rows
     * @param beside the file that the path is relative to
     */
    static List<Double> read(Value value, Path beside, int mostRows, double least) {
        return value.isMapping()
                ? read(value.fields(KEYS.toArray(String[]::new)), beside, mostRows, least)
                : read(value, beside, USUAL_COLUMN, 0, mostRows, least);
    }

    /** The same, from a mapping that has at least the {@link #KEYS}. */
    static List<Double> read(Fields fields, Path beside, int mostRows, double least) {
        return read(
                fields.get("file").required("the path of a CSV file"),
                beside,
                fields.get("column").text().orElse(USUAL_COLUMN),
                fields.get("skip").integer(0, Integer.MAX_VALUE).orElse(0),
                fields.get("rows").integer(1, mostRows).orElse(mostRows),
                least);
    }

    private static List<Double> read(Value path, Path beside, String column, int skip, int rows, double least) {
        String name = path.text().orElse(null);
        if (name == null) {
            return List.of();
        }
        try (InputStream in = Files.newInputStream(beside.resolveSibling(name))) {
            return scale(figures(CSV.readerForListOf(String.class).readValues(in), column, skip, rows), least);
        } catch (InvalidValueException e) {
            path.reject(e.value() + " in " + name + ", " + e.field(), e.expected());
        } catch (NoSuchFileException | InvalidPathException e) {
            path.reject("a file that exists; a relative path starts from the fleet's own folder");
        } catch (IOException e) {
            path.reject("a CSV file in UTF-8 that you may read ("
                    + InvalidValueException.printable(String.valueOf(e.getMessage())) + ")");
        }
        return List.of();
    }

    private static List<Double> figures(MappingIterator<List<String>> lines, String column, int skip, int rows)
            throws IOException {
        List<String> header = lines.hasNextValue() ? lines.nextValue() : List.of();
        int place = IntStream.range(0, header.size())
                .filter(i -> header.get(i).equalsIgnoreCase(column))
                .findFirst()
                .orElseThrow(() -> new InvalidValueException(
                        "first line",
                        String.join(",", header),
                        "the names of the columns, between commas, with " + column
                                + " among them; the key column chooses another"));
        List<Double> figures = new ArrayList<>();
        for (long row = 1; figures.size() < rows && lines.hasNextValue(); row++) {
            List<String> cells = lines.nextValue();
            if (row > skip && !cells.stream().allMatch(String::isEmpty)) {
                // With a decimal comma, the whole part would pass for the figure.
                Double figure = cells.size() == header.size() ? Doubles.tryParse(cells.get(place)) : null;
                if (figure == null || !(figure >= 0 && Double.isFinite(figure))) {
                    throw new InvalidValueException(
                            "row " + row,
                            String.join(",", cells),
                            header.size() + " cells, with a number such as 1200.5 under " + column);
                }
                figures.add(figure);
            }
        }
        if (figures.stream().noneMatch(figure -> figure > 0)) {
            throw new InvalidValueException("from row " + (skip + 1L), "no number above 0", "one at least; check skip");
        }
        return figures;
    }

    static List<Double> scale(List<Double> figures, double least) {
        double greatest = Collections.max(figures);
        return figures.stream()
                .map(figure -> Math.max(least, figure / greatest))
                .toList();
    }
}
