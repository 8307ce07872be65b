package io.evenkeel.api.hash;

import io.evenkeel.api.Address;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * The ring hash of Envoy and gRPC (gRFC A42). Each endpoint has points on a ring, and a key belongs to the next point.
 *
 * <p>Each client turns weights into points in an order of its own, with rounding that carries from one endpoint to the next. So they
 * are all sent {@linkplain #points whole numbers of points} as weights, which leaves nothing to round.
 */
public final class HashRing implements KeyTable {
    /** As many as gRPC allows by default. It is a power of two, so shares of it are exact in floating and in fixed point. */
    public static final int POINTS = 4096;

    private record Point(long position, int index) {}

    /** In order, with the sign bit flipped so that unsigned hashes compare as signed. */
    private final long[] positions;

    private final int[] indexes;

    HashRing(List<Address> addresses, int[] weights) {
        int[] counts = points(addresses, weights);
        List<Point> points = new ArrayList<>();
        for (int i = 0; i < counts.length; i++) {
            for (int number = 0; number < counts[i]; number++) {
                points.add(new Point(XxHash64.of(addresses.get(i) + "_" + number) ^ Long.MIN_VALUE, i));
            }
        }
        points.sort(Comparator.comparingLong(Point::position));
        positions = points.stream().mapToLong(Point::position).toArray();
        indexes = points.stream().mapToInt(Point::index).toArray();
    }

    /**
     * Divides the points by Sainte-Laguë's method, under which a small change of one weight moves few. Every endpoint gets one,
     * even if there are more endpoints than points.
     */
    public static int[] points(List<Address> addresses, int[] weights) {
        int[] points = new int[weights.length];
        Arrays.fill(points, 1);
        PriorityQueue<Integer> claims =
                new PriorityQueue<>(Comparator.<Integer>comparingDouble(i -> (points[i] + 0.5) / weights[i])
                        .thenComparing(addresses::get));
        for (int i = 0; i < weights.length; i++) {
            claims.add(i);
        }
        for (int left = POINTS - weights.length; left > 0; left--) {
            int next = claims.remove();
            points[next]++;
            claims.add(next);
        }
        return points;
    }

    @Override
    public int indexOf(long keyHash) {
        int found = Arrays.binarySearch(positions, keyHash ^ Long.MIN_VALUE);
        return indexes[(found < 0 ? -found - 1 : found) % indexes.length];
    }
}
