package io.evenkeel.control;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Says in words what set an endpoint's weight. */
final class Reasons {
    private Reasons() {}

    static String outOfRotation(boolean byOperator) {
        return byOperator ? "An operator has drained it." : "It has said that it is draining.";
    }

    /**
     * @param holding why the last round left the weights alone, if it did
     * @param bound what held back its last step; null if {@code pid} has not stepped it
     */
    static String inRotation(
            Ledger ledger, int row, Map<String, Double> strategy, @Nullable String holding, @Nullable Bound bound) {
        List<String> sentences = new ArrayList<>();
        Map<String, Double> used = new TreeMap<>(strategy);
        used.values().removeIf(percentage -> percentage == 0);
        if (used.size() > 1) {
            sentences.add(used.entrySet().stream()
                    .map(part -> String.format(Locale.ROOT, "%.0f%% %s", part.getValue(), part.getKey()))
                    .collect(Collectors.joining(", ", "Its weight is a blend: ", ".")));
        } else if (!used.containsKey("pid")) {
            sentences.add("The strategy " + String.join("", used.keySet()) + " sets its weight.");
        }
        if (used.containsKey("pid") || used.containsKey("capacity")) {
            String idle = whyNotLearning(ledger, row, holding);
            if (idle != null) {
                sentences.add(idle);
            } else if (bound != null && used.containsKey("pid")) {
                sentences.add(signal(ledger.readings, row));
                sentences.add(bound.words());
            }
        }
        if (!ledger.isWarm(row)) {
            sentences.add("In slow start, it has " + Math.round(100 * ledger.warmth(row)) + "% of its weight.");
        }
        return sentences.isEmpty() ? "It keeps its weight until its next report." : String.join(" ", sentences);
    }

    private static @Nullable String whyNotLearning(Ledger ledger, int row, @Nullable String holding) {
        if (ledger.silent[row]) {
            return "It is silent, so it keeps its weight.";
        }
        if (holding != null) {
            return "The service's weights hold: " + holding + ".";
        }
        return ledger.isMeasured(row) ? null : "It reports none of the service's metrics, so it keeps its weight.";
    }

    private static String signal(Readings readings, int row) {
        if (readings.failing[row]) {
            return "It fails more requests than the fleet does, which counts as load.";
        }
        return readings.queueing[row]
                ? "The controller is levelling its requests in flight."
                : "The controller is levelling its load.";
    }
}
