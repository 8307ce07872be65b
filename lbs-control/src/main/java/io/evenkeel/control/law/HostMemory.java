package io.evenkeel.control.law;

import io.evenkeel.api.Address;
import io.evenkeel.api.Limits;
import io.evenkeel.control.checkpoint.LearnedState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a pool's endpoints have shown, kept for an hour of default rounds after they leave. Speed is mostly the machine's,
 * so a newcomer starts from what was learned at its address, or else on its host, and a deploy stays level.
 */
final class HostMemory {
    private static final int KEPT_ROUNDS = 720;

    /** Endpoints of one host that differ by more than this are of different sizes, and say nothing of another. */
    private static final double ALIKE = 0.15;

    private record Departure(Learned learned, long round) {}

    /** Oldest first. */
    private final Map<Address, Departure> departed = new LinkedHashMap<>();

    HostMemory() {}

    HostMemory(List<LearnedState> state) {
        state.forEach(saved -> remember(Learned.of(saved), saved.getLeftInRound()));
    }

    void remember(Learned learned, long round) {
        departed.remove(learned.address());
        departed.put(learned.address(), new Departure(learned, round));
        forget(round);
    }

    /** Drops what is too old, and past the most endpoints that a service may have. */
    void forget(long round) {
        var oldest = departed.values().iterator();
        while (oldest.hasNext()
                && (oldest.next().round < round - KEPT_ROUNDS || departed.size() > Limits.ENDPOINTS_PER_SERVICE)) {
            oldest.remove();
        }
    }

    /** Looks newcomers up among those that have left and those that are {@code present}. */
    Function<Member, Optional<Learned>> recall(List<Learned> present) {
        Map<String, List<Learned>> byHost = Stream.concat(
                        present.stream(), departed.values().stream().map(Departure::learned))
                .filter(learned -> !learned.host().isEmpty())
                .collect(Collectors.groupingBy(Learned::host));
        Map<String, Optional<Learned>> agreed = new HashMap<>();
        return member -> Optional.ofNullable(departed.get(member.address()))
                .map(Departure::learned)
                // In Kubernetes an address passes to pods on other nodes.
                .filter(learned ->
                        learned.host().equals(member.host()) || member.host().isEmpty())
                .map(learned -> learned.forSuccessor(member))
                .or(() -> agreed.computeIfAbsent(member.host(), host -> agree(byHost.getOrDefault(host, List.of()))));
    }

    List<LearnedState> snapshot() {
        return departed.values().stream()
                .map(left -> left.learned.snapshot().setLeftInRound(left.round).build())
                .toList();
    }

    /** Those that have been level speak first; of them, the one with the least weight, which is the safest. */
    private static Optional<Learned> agree(List<Learned> known) {
        Sample proven = Sample.of(known, Learned::proven);
        if (proven.quantile(1) - proven.quantile(0) > ALIKE) {
            return Optional.empty();
        }
        return known.stream()
                .filter(learned -> proven.size() == 0 || !Double.isNaN(learned.proven()))
                .min(Comparator.comparingDouble(Learned::usual))
                .map(Learned::forNeighbour);
    }
}
