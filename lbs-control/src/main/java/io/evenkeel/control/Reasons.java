package io.evenkeel.control;

import com.google.common.collect.Maps;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.clients.ClientFeedback;
import io.evenkeel.control.law.Bound;
import io.evenkeel.control.law.Pid;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Says in words what set the weight of an endpoint in rotation.
 *
 * @param verdict null unless clients' reports have cut its weight
 * @param holding why its pool's load was not levelled in the last round, if it was not
 * @param decision null unless {@code pid} is running
 */
record Reasons(
        ServiceConfig config,
        Member member,
        Pool pool,
        Signal signal,
        double warmth,
        ClientFeedback.@Nullable Verdict verdict,
        @Nullable String holding,
        Pid.@Nullable Decision decision) {
    static String outOfRotation(Member member) {
        if (member.isDrained()) {
            return "An operator has drained it.";
        }
        return member.isUnhealthy()
                ? "It is out until it passes its health check."
                : "It has said that it is draining.";
    }

    String text() {
        List<String> sentences = new ArrayList<>();
        Map<String, Double> used = new TreeMap<>(Maps.filterValues(config.strategy(), percentage -> percentage > 0));
        if (used.size() > 1) {
            sentences.add(used.entrySet().stream()
                    .map(part -> String.format(Locale.ROOT, "%.0f%% %s", part.getValue(), part.getKey()))
                    .collect(Collectors.joining(", ", "Its weight is a blend: ", ".")));
        } else if (!used.containsKey("pid")) {
            sentences.add("The strategy " + String.join("", used.keySet()) + " sets its weight.");
        }
        if (Strategies.measuredPart(used) > 0) {
            sentences.addAll(
                    verdict != null ? List.of(limit(verdict)) : learning(used.containsKey("pid") ? decision : null));
        }
        if (warmth < 1) {
            sentences.add("In slow start, it has " + Math.round(100 * warmth) + "% of its weight.");
        }
        return sentences.isEmpty() ? "It keeps its weight until its next report." : String.join(" ", sentences);
    }

    private static String limit(ClientFeedback.Verdict verdict) {
        long left = Math.round(100 * verdict.fraction());
        return verdict.harm() > 0
                ? "Clients say that it fails or stalls more calls than the others do, so it has " + left
                        + "% of its weight."
                : "Clients found it failing or stalling. It has " + left
                        + "% of its weight, and gets the rest back as it answers.";
    }

    private List<String> learning(Pid.@Nullable Decision pid) {
        if (member.state() == Endpoint.State.SILENT) {
            return List.of("It is silent, so it keeps its weight.");
        }
        if (pid != null && pid.suspicion() != null) {
            return List.of(Bound.SUSPECT.words());
        }
        if (holding != null && (pid == null || !signal.isInTrouble())) {
            return List.of("The service's weights hold: " + holding + ".");
        }
        if (!member.isMeasured(config.metrics())) {
            return List.of("It reports none of the service's metrics, so it keeps its weight.");
        }
        if (pid == null || pid.step() == null) {
            return List.of();
        }
        if (signal.health() == Signal.Health.FAILING) {
            return List.of(
                    "It fails more requests than the fleet does, which counts as load.",
                    pid.bound().words());
        }
        boolean byQueue = signal.queue() > signal.busy()
                || Double.isNaN(member.reading().figures().greatestFraction(config.metrics()));
        String among = !pool.shard().isEmpty()
                ? ", among the " + pool.size() + " endpoints that clients of the shard "
                        + InvalidValueException.printable(pool.shard()) + " share"
                : config.clients().split().isPresent()
                        ? ", among the " + pool.size() + " endpoints on its side of the split"
                        : "";
        return List.of(
                "The controller is levelling its " + (byQueue ? "requests in flight" : "load") + among + ".",
                pid.bound().words());
    }
}
