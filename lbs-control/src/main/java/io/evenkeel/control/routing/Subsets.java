package io.evenkeel.control.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import io.evenkeel.api.Endpoint;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Chooses each client's subset of one pool, by rendezvous hashing within each zone: the client ranks the zone's endpoints by a
 * hash of both their names, and takes the first few.
 *
 * <p>No endpoint's rank depends on another's, so one that leaves costs only its own clients a connection, and one that joins
 * only those that it is due. Every endpoint is in as many subsets as chance allows. A ring with endpoints at equal distances would let clients
 * share subsets, but each change would slide all of those along it; a ring of hashed points would cover the fleet unevenly.
 *
 * <p>Workers that disagree on the hashes make their clients reconnect, so a change of those needs an upgrade note.
 */
final class Subsets {
    /** {@code rows} are places in the pool's list, and {@code hashes} those of the addresses there. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Zone(String name, long hash, int[] rows, long[] hashes) {}

    private record Ranked(long rank, int row) {}

    private static final Comparator<Ranked> LAST_FIRST = (one, other) -> Long.compare(other.rank(), one.rank());

    private final List<Zone> zones = new ArrayList<>();

    Subsets(RoutedPool pool) {
        List<Endpoint> all = pool.endpoints();
        IntStream.range(0, all.size())
                .boxed()
                .collect(Collectors.groupingBy(row -> all.get(row).zone(), TreeMap::new, Collectors.toList()))
                .forEach((zone, rows) -> zones.add(new Zone(
                        zone,
                        hash(pool.datacenter() + " " + zone + " " + pool.side()),
                        Ints.toArray(rows),
                        rows.stream()
                                .mapToLong(row -> hash(all.get(row).address().toString()))
                                .toArray())));
    }

    static long hash(String text) {
        return Hashing.farmHashFingerprint64().hashString(text, UTF_8).asLong();
    }

    /** The rows of {@code size} of a group's endpoints, in order. The group must have that many. */
    int[] choose(long client, int size, EndpointGroup group) {
        List<Zone> among =
                zones.stream().filter(zone -> group.covers(zone.name())).toList();
        int[] sizes = apportion(client, size, among);
        int[] rows = new int[size];
        int next = 0;
        for (int i = 0; i < sizes.length; i++) {
            for (Ranked chosen : first(client, sizes[i], among.get(i))) {
                rows[next++] = chosen.row();
            }
        }
        Arrays.sort(rows);
        return rows;
    }

    /**
     * A divisor method, so one more endpoint moves one entry at most. Each client rounds at a point of its own, or all of them would
     * favour the same zones.
     */
    private static int[] apportion(long client, int entries, List<Zone> zones) {
        double[] due = new double[zones.size()];
        Arrays.setAll(
                due,
                i -> (mix(client, zones.get(i).hash()) >>> 11)
                        * 0x1p-53
                        / zones.get(i).rows().length);
        int[] sizes = new int[due.length];
        for (int entry = 0; entry < entries; entry++) {
            int next = Doubles.indexOf(due, Doubles.min(due));
            sizes[next]++;
            due[next] += 1.0 / zones.get(next).rows().length;
        }
        return sizes;
    }

    private static Collection<Ranked> first(long client, int size, Zone zone) {
        PriorityQueue<Ranked> best = new PriorityQueue<>(size + 1, LAST_FIRST);
        long toBeat = Long.MAX_VALUE;
        long[] hashes = zone.hashes();
        for (int i = 0; size > 0 && i < hashes.length; i++) {
            long rank = mix(client, hashes[i]);
            if (rank <= toBeat) {
                best.add(new Ranked(rank, zone.rows()[i]));
                if (best.size() > size) {
                    toBeat = best.remove().rank();
                }
            }
        }
        return best;
    }

    /** One hash of two. It runs for every pair of client and endpoint, so it is two multiplications by odd constants. */
    private static long mix(long one, long other) {
        long product = (one ^ other) * 0x9e3779b97f4a7c15L;
        return (product ^ (product >>> 32)) * 0xd6e8feb86659fd93L;
    }
}
