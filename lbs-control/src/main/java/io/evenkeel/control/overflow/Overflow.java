package io.evenkeel.control.overflow;

import static com.google.common.primitives.Doubles.constrainToRange;

import com.google.common.collect.Maps;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.control.pools.PoolLoad;
import io.evenkeel.control.statistics.Timeline;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.OverflowStatus;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One service's overflow from one datacenter. Times are monotonic nanoseconds. Not thread-safe.
 *
 * <p>Load is taken to be in proportion to traffic, so {@code demand = load / (1 - share that leaves)}. What lies above the mark
 * goes to each receiver in turn, until that reaches its own mark. If there is not room for all of it, every mark is raised to
 * one common level, the lowest at which there is.
 *
 * <p>Loads lag behind shares. So each round makes two plans, one as if the loads showed the least of the recent shares, and one
 * as if they showed the most. A share moves only as far as both agree, which keeps it from overshooting however late a peer's
 * answer is. An integral controller would need a gain so low that a surge would last for minutes.
 */
public final class Overflow {
    /** A load this near a mark is at it. */
    public static final double NEAR = 0.03;

    /** Something must stay, or demand could no longer be measured. */
    private static final double MOST_LEAVING = 0.95;

    /** A smaller change of a share is not worth a new table. */
    private static final double LEAST_MOVE = 0.002;

    private static final double LEAST_ALIVE = 0.2;
    private static final int BISECTIONS = 30;

    private final String datacenter;
    private final Map<String, Double> inherited;
    private final Timeline leaving;
    private final Damping damping = new Damping();

    private @Nullable OverflowSettings settings;
    private List<Receiver> receivers = List.of();
    private DatacenterLoad own = DatacenterLoad.getDefaultInstance();

    /** Carries on from the last owner's table, by undoing {@link #asWeights}. Call {@link #configure} next. */
    public Overflow(String datacenter, Map<String, Double> published, double heard) {
        this.datacenter = datacenter;
        double all = published.values().stream().mapToDouble(weight -> weight).sum();
        double alive = alive(heard);
        double reachable = all + (1 - all) * alive;
        inherited = new HashMap<>(Maps.transformValues(published, weight -> weight / reachable));
        leaving = new Timeline(all / reachable);
    }

    public void configure(Optional<OverflowSettings> next) {
        settings = next.orElse(null);
        List<Receiver> before = receivers;
        receivers = next.map(given -> given.from(datacenter)).orElse(List.of()).stream()
                .map(name -> before.stream()
                        .filter(receiver -> receiver.name.equals(name))
                        .findAny()
                        .orElseGet(() -> new Receiver(name, datacenter, inherited.getOrDefault(name, 0.0))))
                .toList();
        inherited.clear();
    }

    /** The datacenters to ask for their load, once a round. */
    public List<String> receivers() {
        return receivers.stream().map(receiver -> receiver.name).toList();
    }

    /** {@code askedAt} is when the question was sent, since the answer may be as old as that. */
    public void hear(String peer, DatacenterLoad load, long askedAt) {
        for (Receiver receiver : receivers) {
            if (receiver.name.equals(peer)) {
                receiver.hear(load, askedAt);
            }
        }
    }

    /** Adds what other datacenters need to know of this one's settings and shares. */
    public DatacenterLoad describe(DatacenterLoad measured) {
        DatacenterLoad.Builder load = measured.toBuilder().addAllOverflowsTo(shares().keySet());
        return (settings == null ? load : load.setAbove(settings.above())).build();
    }

    /** Takes a round. While this datacenter's own load is unknown, the shares stand. */
    public void step(DatacenterLoad home, Set<String> withEndpoints, long now) {
        own = home;
        receivers.forEach(
                receiver -> receiver.follow(withEndpoints.contains(receiver.name), Receiver.lagOf(home), now));
        if (settings == null || home.getEndpoints() == 0) {
            return;
        }
        var recent = leaving.since(now - Receiver.lagOf(home));
        double load = PoolLoad.offered(home.getLoad());
        double[] one = plan(load / (1 - recent.getMin()), settings.above(), true);
        double[] other = plan(load / (1 - recent.getMax()), settings.above(), false);
        double[] moves = new double[one.length];
        Arrays.setAll(moves, i -> {
            double share = receivers.get(i).share.value();
            return constrainToRange(share, Math.min(one[i], other[i]), Math.max(one[i], other[i])) - share;
        });
        double gain = damping.gain(Arrays.stream(moves).sum());
        double left = MOST_LEAVING;
        for (int i = 0; i < moves.length; i++) {
            Timeline share = receivers.get(i).share;
            double next = share.value() + (Math.abs(moves[i]) < LEAST_MOVE ? 0 : gain * moves[i]);
            next = Math.max(one[i], other[i]) == 0 && next < 5 * LEAST_MOVE ? 0 : next;
            share.set(constrainToRange(next, 0, left), now);
            left -= share.value();
        }
        leaving.set(MOST_LEAVING - left, now);
    }

    /** By datacenter, those that are above zero. */
    private Map<String, Double> shares() {
        Map<String, Double> shares = new HashMap<>();
        receivers.stream()
                .filter(receiver -> receiver.share.value() > 0)
                .forEach(receiver -> shares.put(receiver.name, receiver.share.value()));
        return shares;
    }

    /**
     * The fractions of a client's weights that make the shares leave. A client passes over endpoints that are dead, which would send
     * more away than is meant, and bring it back with a jolt when they expire. So those that have fallen silent are taken to be dead,
     * unless nearly all have: then it is more likely their reports that have stopped.
     *
     * @param heard the part of the weights at home that belongs to the others
     */
    public Map<String, Double> asWeights(double heard) {
        double alive = alive(heard);
        double all = receivers.stream()
                .mapToDouble(receiver -> receiver.share.value())
                .sum();
        return Map.copyOf(Maps.transformValues(shares(), share -> share * alive / (1 - all * (1 - alive))));
    }

    /** Empty unless there is somewhere to overflow to. */
    public Optional<OverflowStatus> status() {
        if (settings == null || receivers.isEmpty()) {
            return Optional.empty();
        }
        OverflowStatus.Builder status = OverflowStatus.newBuilder().setAbove(settings.above());
        for (Receiver receiver : receivers) {
            status.addTo(receiver.status(own, settings.above())).setShare(status.getShare() + receiver.share.value());
        }
        return Optional.of((own.getEndpoints() == 0 ? status : status.setLoad(own.getLoad())).build());
    }

    private static double alive(double heard) {
        return heard >= LEAST_ALIVE ? heard : 1;
    }

    /** Each receiver's share. */
    private double[] plan(double demand, double mark, boolean early) {
        double[] shares = new double[receivers.size()];
        if (demand <= mark) {
            return shares;
        }
        List<DoubleUnaryOperator> rooms = new ArrayList<>();
        receivers.forEach(receiver -> rooms.add(receiver.room(own, demand, mark, early)));
        DoubleUnaryOperator excess = level -> 1 - Math.max(mark, level) / demand;
        double low = 0;
        double high = demand;
        for (int i = 0; i < BISECTIONS; i++) {
            double level = (low + high) / 2;
            boolean fits = rooms.stream()
                            .mapToDouble(room -> room.applyAsDouble(level))
                            .sum()
                    >= excess.applyAsDouble(level);
            low = fits ? low : level;
            high = fits ? level : high;
        }
        double left = excess.applyAsDouble(high);
        for (int i = 0; i < shares.length; i++) {
            shares[i] = Math.min(left, rooms.get(i).applyAsDouble(high));
            left -= shares[i];
        }
        return shares;
    }
}
