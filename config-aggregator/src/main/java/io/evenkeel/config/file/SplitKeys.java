package io.evenkeel.config.file;

import io.evenkeel.api.Names;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads {@code split:}. */
final class SplitKeys {
    private static final int MAX_VALUES = 16;

    private SplitKeys() {}

    static Optional<SplitSettings> read(Fields top) {
        return top.get("split").ifPresent().map(value -> {
            Fields fields = value.fields("label", "percent");
            return new SplitSettings(
                    text(fields.get("label").required("the label that tells the sides apart, such as version"))
                            .orElse(""),
                    percentages(fields.get("percent").required("a percentage for each value, such as {v2: 5}")));
        });
    }

    private static Map<String, Double> percentages(Value value) {
        List<Value.Entry> entries = value.entries();
        if (value.isMapping() && (entries.isEmpty() || entries.size() > MAX_VALUES)) {
            value.reject(
                    entries.size() + " values", "1 to " + MAX_VALUES + ", each with its percentage, such as {v2: 5}");
        }
        Map<String, Double> percent = new HashMap<>();
        for (Value.Entry entry : entries) {
            Optional<String> side = text(entry.key().required("a value of the label"));
            Optional<Double> part =
                    entry.value().required("a percentage from 0 to 100").percentage();
            if (side.isPresent() && part.isPresent() && percent.put(side.get(), part.get()) != null) {
                entry.key().reject("each value once");
            }
        }
        BigDecimal total = percent.values().stream().map(BigDecimal::valueOf).reduce(BigDecimal.ZERO, BigDecimal::add);
        if (total.doubleValue() > 100) {
            value.reject(
                    "a total of " + total.stripTrailingZeros().toPlainString(),
                    "percentages that add up to at most 100");
        }
        return percent;
    }

    private static Optional<String> text(Value value) {
        return value.as((field, text) -> Names.requireText(field, text.strip()));
    }
}
