package io.evenkeel.control.squeeze;

import com.google.common.collect.Lists;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import java.util.Optional;

/** Puts a table's {@link RaisedWeight} into its rows, for the read side. The result must never be stored. */
public final class RaisedTables {
    /** Clients sum weights in 32 bits. */
    private static final double MAX_WEIGHT = 1e9;

    private RaisedTables() {}

    public static RoutingTable apply(RoutingTable table) {
        RaisedWeight raised = table.raised().orElse(null);
        if (raised == null) {
            return table;
        }
        return new RoutingTable(
                table.service(),
                table.clients(),
                Lists.transform(
                        table.endpoints(),
                        row -> row.address().equals(raised.address()) ? times(row, raised.factor()) : row),
                table.spill(),
                table.remote(),
                table.drained(),
                table.optedIn(),
                table.shares(),
                table.notes(),
                Optional.empty());
    }

    private static Endpoint times(Endpoint row, double factor) {
        return new Endpoint(
                row.address(),
                row.hostname(),
                row.zone(),
                row.labels(),
                (int) Math.round(Math.min(row.weight() * factor, MAX_WEIGHT)),
                row.state(),
                row.proposals(),
                row.ramp());
    }
}
