package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.core.control.Observation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * What a round reads of each member, as one array for each field and one row for each member. A round makes several
 * passes over a few fields of all members; with an object for each, it spent most of its time waiting for memory.
 *
 * <p>The members in rotation have the first rows, in order of address, so a row is also a place in an array of weights.
 * Arrays are replaced whenever members come, go or move. Above each group of columns stand the classes that write it.
 */
final class Ledger {
    private static final double COLD = 0.1;

    // Roster, with its Liveness
    final Cadences reports = new Cadences();
    final Cadences loads = new Cadences();
    final Inbox inbox = new Inbox();
    long[] heardAt = {};
    double[] ramp = {};
    boolean[] saidDraining = {};
    boolean[] silent = {};
    /** Whether the next round waits for its report. */
    boolean[] awaited = {};

    // Balancer, then Signals, Zones and Noise, in the course of a round
    final Readings readings = new Readings();

    // Publisher
    /** Its row in the published table. */
    @Nullable
    Endpoint[] shown = {};
    /** The log of the published weight over the mean, and of the one that clients are thought to be using. */
    double[] offered = {};

    double[] applied = {};

    private final Sample scratch = new Sample();
    private List<Member> members = new ArrayList<>();
    private int serving;

    /** The number of rows. The arrays may be longer. */
    int size() {
        return members.size();
    }

    /** The number of members in rotation. */
    int serving() {
        return serving;
    }

    Member add(Address address, long now) {
        if (size() == heardAt.length) {
            int[] sources = new int[size() + size() / 2 + 4];
            Arrays.setAll(sources, row -> row < size() ? row : Rearrangement.NEW);
            apply(new Rearrangement(sources, now));
        }
        Member member = new Member(address, this);
        member.row = size();
        members.add(member);
        heardAt[member.row] = now;
        return member;
    }

    void remove(Set<Member> gone, long now) {
        List<Member> rotation = new ArrayList<>(members.subList(0, serving));
        rotation.removeAll(gone);
        members.removeAll(gone);
        gone.forEach(member -> member.row = Member.NO_ROW);
        serving = rotation.size();
        renumber(now);
    }

    /** Puts these members in rotation, and all others out of it. */
    void seat(List<Member> rotation, long now) {
        serving = rotation.size();
        if (!rotation.equals(members.subList(0, serving))) {
            Set<Member> order = new LinkedHashSet<>(rotation);
            order.addAll(members);
            members = new ArrayList<>(order);
            renumber(now);
        }
    }

    /** An empty sample, which is the caller's until the next call. */
    Sample sample() {
        scratch.reset(heardAt.length);
        return scratch;
    }

    Endpoint.State state(int row) {
        if (row >= serving) {
            return Endpoint.State.DRAINING;
        }
        if (silent[row]) {
            return Endpoint.State.SILENT;
        }
        return isWarm(row) ? Endpoint.State.ACTIVE : Endpoint.State.WARMING;
    }

    boolean isWarm(int row) {
        return ramp[row] >= 1;
    }

    /** See {@link Observation#warmth}, and likewise the next two. */
    double warmth(int row) {
        return isWarm(row) ? 1 : COLD + (1 - COLD) * ramp[row];
    }

    boolean isMeasured(int row) {
        return !silent[row] && !Double.isNaN(readings.level[row]);
    }

    boolean isFresh(int row) {
        return readings.fresh[row] && isMeasured(row);
    }

    /** Whether this holds for any row in rotation. */
    boolean anyServing(IntPredicate test) {
        for (int row = 0; row < serving; row++) {
            if (test.test(row)) {
                return true;
            }
        }
        return false;
    }

    void carry(Checkpoint checkpoint) {
        members = new ArrayList<>(checkpoint.members(members));
        serving = checkpoint.number(serving);
        apply(checkpoint);
    }

    static int[] rows(List<Member> members) {
        return members.stream().mapToInt(member -> member.row).toArray();
    }

    private void renumber(long now) {
        apply(new Rearrangement(rows(members), now));
        for (int row = 0; row < size(); row++) {
            members.get(row).row = row;
        }
    }

    private void apply(Columns columns) {
        reports.apply(columns);
        loads.apply(columns);
        inbox.apply(columns);
        heardAt = columns.ofTimes(heardAt);
        ramp = columns.of(ramp, 0);
        saidDraining = columns.of(saidDraining);
        silent = columns.of(silent);
        awaited = columns.of(awaited);
        readings.apply(columns);
        shown = columns.of(shown);
        offered = columns.of(offered, 0);
        applied = columns.of(applied, 0);
    }
}
