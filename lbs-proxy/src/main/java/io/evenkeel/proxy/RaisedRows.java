package io.evenkeel.proxy;

import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Stored;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/** Shows a {@link RaisedWeight} in its table's rows for as long as clients are sent it. */
public final class RaisedRows {
    private record Arrival(RaisedWeight weight, long at) {}

    private final Map<String, Arrival> arrivals = new ConcurrentHashMap<>();
    private final UnaryOperator<RoutingTable> raise;
    private final LongSupplier clock;

    /** {@code clock} is in monotonic nanoseconds. */
    public RaisedRows(UnaryOperator<RoutingTable> raise, LongSupplier clock) {
        this.raise = raise;
        this.clock = clock;
    }

    /** Only a renewal moves the deadline. */
    void written(RoutingTable table) {
        arrivals.compute(
                table.service(),
                (service, last) -> table.raised()
                        .map(weight -> last != null && last.weight.equals(weight)
                                ? last
                                : new Arrival(weight, clock.getAsLong()))
                        .orElse(null));
    }

    void removed(String service) {
        arrivals.remove(service);
    }

    Stored<RoutingTable> shown(Stored<RoutingTable> table) {
        Arrival arrival = arrivals.get(table.value().service());
        boolean inForce = arrival != null
                && table.value().raised().equals(Optional.of(arrival.weight))
                && clock.getAsLong() - arrival.at < arrival.weight.lasts().toNanos();
        return inForce ? new Stored<>(raise.apply(table.value()), table.revision()) : table;
    }
}
