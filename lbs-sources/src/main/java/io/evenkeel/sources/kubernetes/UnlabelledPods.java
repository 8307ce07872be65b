package io.evenkeel.sources.kubernetes;

import io.evenkeel.sources.kubernetes.EndpointChooser.CandidateEndpoint;
import io.evenkeel.sources.kubernetes.EndpointChooser.Choice;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Keeps a new pod out of a list until its labels are known. Pods and slices come by separate watches, and one may lag. Under a
 * split, a canary without its label would count among the rest, and get an ordinary share. Not thread-safe.
 */
final class UnlabelledPods {
    /** Long enough for a watch to reconnect. Labels are worth no outage, so the pod is then listed without them. */
    static final Duration WAIT = Duration.ofSeconds(30);

    /** By pod, when its wait ends. */
    private Map<String, Long> waiting = new HashMap<>();

    boolean has(String pod) {
        return waiting.containsKey(pod);
    }

    /** Returns the choice without the pods that wait. None does if that would leave nothing. */
    Choice holdBack(Choice choice, Predicate<String> mustWait, long now) {
        Map<String, Long> before = waiting;
        waiting = new HashMap<>();
        for (CandidateEndpoint candidate : choice.chosen()) {
            String pod = candidate.entry().hostname();
            if (candidate.entry().isPod() && mustWait.test(pod)) {
                waiting.put(pod, before.getOrDefault(pod, now + WAIT.toNanos()));
            }
        }
        waiting.values().removeIf(end -> end - now <= 0);
        List<CandidateEndpoint> listed = choice.chosen().stream()
                .filter(candidate -> !has(candidate.entry().hostname()))
                .toList();
        if (listed.isEmpty()) {
            waiting.clear();
            return choice;
        }
        return new Choice(
                listed,
                LongStream.concat(
                                choice.reviewAt().stream(),
                                waiting.values().stream().mapToLong(end -> end))
                        .reduce((one, other) -> one - other < 0 ? one : other));
    }
}
