package io.evenkeel.app.admin.api;

import com.google.common.collect.Iterables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Gathers what several processes find wrong. A trouble that several find is one, from the earliest start. */
final class TroubleReport {
    private final Map<List<String>, TroubleStatus> found = new LinkedHashMap<>();

    /** Of two accounts of one trouble, the first is shown. */
    @CanIgnoreReturnValue
    TroubleReport add(List<TroubleStatus> troubles) {
        troubles.forEach(trouble -> found.merge(Troubles.identity(trouble), trouble, TroubleReport::merge));
        return this;
    }

    /** Those that are worked out for this answer, and so have no start unless a process follows them too. */
    @CanIgnoreReturnValue
    TroubleReport addUntimed(List<Trouble> troubles) {
        troubles.stream()
                .map(Trouble::toProto)
                .forEach(trouble -> found.putIfAbsent(Troubles.identity(trouble), trouble));
        return this;
    }

    List<TroubleStatus> worstFirst() {
        return found.values().stream().sorted(Troubles.WORST_FIRST).toList();
    }

    /** Each in words, without the notices. */
    static List<String> texts(List<TroubleStatus> troubles) {
        return troubles.stream()
                .filter(trouble -> !Troubles.isNotice(trouble))
                .map(Troubles::text)
                .toList();
    }

    private static TroubleStatus merge(TroubleStatus first, TroubleStatus second) {
        Map<String, TroubleStatus.AffectedItem> named = new TreeMap<>();
        Iterables.concat(first.getAffectedList(), second.getAffectedList())
                .forEach(item -> named.putIfAbsent(item.getName(), item));
        int repeated = first.getAffectedCount() + second.getAffectedCount() - named.size();
        boolean same = repeated > 0 && first.getAffectedList().equals(second.getAffectedList());
        return first.toBuilder()
                .setSince(Math.min(first.getSince(), second.getSince()))
                .clearAffected()
                .addAllAffected(Iterables.limit(named.values(), Trouble.MAX_NAMED))
                .setTotalAffected(
                        same
                                ? first.getTotalAffected()
                                : first.getTotalAffected() + second.getTotalAffected() - repeated)
                .build();
    }
}
