package io.evenkeel.lab.faults;

import com.google.common.collect.Maps;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.lab.faults.Ledger.Page;
import io.evenkeel.lab.faults.Roamer.Sighting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Judges what the witnesses saw. Nothing here depends on timing, so a slow machine cannot cause a violation. */
final class Invariants {
    /** {@code judged} counts the cases with evidence enough, so that a check which saw nothing does not pass. */
    record Verdict(int judged, List<String> violations) {}

    private Invariants() {}

    /**
     * Every table was written by the one worker that owned its service at that instant.
     *
     * <p>A table that is new on one page was written after the registrations of two pages back were read, and before
     * its own page's. A registration never comes back. So one that had gone by the earlier page did not stand at the write,
     * and one on the later page did, if its revision is below the table's.
     */
    static Verdict oneWriter(List<Page> pages) {
        List<String> violations = new ArrayList<>();
        Map<String, Long> everSeen = new HashMap<>();
        pages.forEach(page -> everSeen.putAll(page.registrations()));
        Set<String> seenEarlier = new HashSet<>();
        int judged = 0;
        for (int i = 2; i < pages.size(); i++) {
            Set<String> before = pages.get(i - 2).registrations().keySet();
            seenEarlier.addAll(before);
            for (Write write : pages.get(i).writes()) {
                Long joined = everSeen.get(write.registration());
                if (write.registration().isEmpty()) {
                    violations.add(write + " was not fenced");
                } else if (seenEarlier.contains(write.registration()) && !before.contains(write.registration())) {
                    violations.add(write + " came after its registration had ended");
                } else if (joined != null) {
                    judged++;
                    pages.get(i).registrations().forEach((rival, rivalJoined) -> {
                        if (rivalJoined < write.revision() && outranks(rival, rivalJoined > joined, write)) {
                            violations.add(write + " was made while " + rival + " owned the service");
                        }
                    });
                }
            }
        }
        return new Verdict(judged, violations);
    }

    /** Every stored table of these services, and every assignment sent, has exactly these endpoints in rotation. */
    static Verdict asConfigured(
            Set<String> services, Map<String, Integer> weights, List<Write> writes, List<Sighting> sightings) {
        List<Write> tables = writes.stream()
                .filter(write -> services.contains(write.service()))
                .toList();
        List<String> violations = Stream.concat(
                        tables.stream()
                                .filter(write -> !Maps.filterValues(write.weights(), weight -> weight > 0)
                                        .equals(weights)),
                        sightings.stream()
                                .filter(sighting -> !sighting.weights().equals(weights)))
                .map(wrong -> wrong + " is not as configured")
                .toList();
        return new Verdict(tables.size() + sightings.size(), violations);
    }

    private static boolean outranks(String rival, boolean joinedLater, Write write) {
        GroupMember other = new GroupMember(Write.workerOf(rival), "");
        return other.name().equals(write.worker())
                ? joinedLater
                : new GroupView(List.of(other, new GroupMember(write.worker(), "")))
                        .ownerOf(write.service())
                        .equals(Optional.of(other));
    }

    /**
     * A client was sent every endpoint each time, and never a table older than one it had. Tables are told apart by
     * their weights, and not by the version that the worker claims for them. That only rules out later tables: weights
     * can recur, and a starved ledger may have missed the first table that had them.
     */
    static Verdict neverBackOrEmpty(List<Write> writes, List<Sighting> sightings, int endpoints) {
        // Each service has backends of its own, so its weights name it too.
        Map<Map<String, Integer>, NavigableSet<Long>> revisions = new HashMap<>();
        writes.forEach(write -> revisions
                .computeIfAbsent(write.weights(), same -> new TreeSet<>())
                .add(write.revision()));
        List<String> violations = new ArrayList<>();
        Map<String, Long> held = new HashMap<>();
        int judged = 0;
        for (Sighting sighting : sightings) {
            NavigableSet<Long> candidates =
                    revisions.getOrDefault(sighting.weights(), new TreeSet<>()).headSet(sighting.asOf(), true);
            if (sighting.weights().size() < endpoints) {
                violations.add(sighting + " lacks endpoints");
            } else if (!candidates.isEmpty()) {
                judged++;
                long had = held.getOrDefault(sighting.service(), 0L);
                Long revision = candidates.ceiling(had);
                if (revision == null) {
                    violations.add(sighting + " is of revision " + candidates.last() + ", and the client had " + had);
                } else {
                    held.put(sighting.service(), revision);
                }
            }
        }
        return new Verdict(judged, violations);
    }
}
