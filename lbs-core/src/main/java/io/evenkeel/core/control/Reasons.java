package io.evenkeel.core.control;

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
     * @param controller null if {@code pid} has not stepped it
     */
    static String inRotation(
            Member member, Map<String, Double> strategy, @Nullable String holding, @Nullable Controller controller) {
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
            String idle = whyNotLearning(member, holding);
            if (idle != null) {
                sentences.add(idle);
            } else if (controller != null && used.containsKey("pid")) {
                sentences.add(signal(member.reading));
                sentences.add(controller.bound().words());
            }
        }
        if (!member.isWarm()) {
            sentences.add("In slow start, it has " + Math.round(100 * member.warmth()) + "% of its weight.");
        }
        return sentences.isEmpty() ? "It keeps its weight until its next report." : String.join(" ", sentences);
    }

    private static @Nullable String whyNotLearning(Member member, @Nullable String holding) {
        if (member.silent) {
            return "It is silent, so it keeps its weight.";
        }
        if (holding != null) {
            return "The service's weights hold: " + holding + ".";
        }
        return member.isMeasured() ? null : "It reports none of the service's metrics, so it keeps its weight.";
    }

    private static String signal(Reading reading) {
        if (reading.failing) {
            return "It fails more requests than the fleet does, which counts as load.";
        }
        return reading.queueing
                ? "The controller is levelling its requests in flight."
                : "The controller is levelling its load.";
    }
}
