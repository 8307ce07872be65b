package io.evenkeel.control.routing;

import static java.util.Objects.requireNonNull;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Which shards a new table routes otherwise than the last. */
public final class TableChange {
    /** As they were, and as they are. */
    private final LabelIndex changed;

    private TableChange(List<Endpoint> changed) {
        this.changed = new LabelIndex(changed);
    }

    /** Empty if it concerns every shard. */
    public static Optional<TableChange> between(RoutingTable before, RoutingTable after) {
        if (!before.clients().equals(after.clients())
                || !before.shares().equals(after.shares())
                || !before.spill().equals(after.spill())
                || !before.remote().keySet().equals(after.remote().keySet())) {
            return Optional.empty();
        }
        List<Endpoint> changed = new ArrayList<>();
        before.remote()
                .forEach((datacenter, were) -> changed.addAll(
                        differing(were, requireNonNull(after.remote().get(datacenter)))));
        if (!changed.isEmpty() && after.clients().split().isPresent()) {
            // The sides' shares there follow the weights of all shards.
            return Optional.empty();
        }
        changed.addAll(differing(before.endpoints(), after.endpoints()));
        return Optional.of(new TableChange(changed));
    }

    public boolean concerns(Selector selector) {
        return changed.hasAny(selector);
    }

    /** Both lists are in order of address. */
    private static List<Endpoint> differing(List<Endpoint> before, List<Endpoint> after) {
        List<Endpoint> differing = new ArrayList<>();
        int next = 0;
        for (Endpoint row : after) {
            while (next < before.size() && before.get(next).address().compareTo(row.address()) < 0) {
                differing.add(before.get(next++));
            }
            if (next < before.size() && routesAlike(before.get(next), row)) {
                next++;
            } else {
                differing.add(row);
            }
        }
        differing.addAll(before.subList(next, before.size()));
        return differing;
    }

    /** The rest of a row, such as each strategy's proposal, is for its owner. */
    private static boolean routesAlike(Endpoint one, Endpoint other) {
        return one.address().equals(other.address())
                && one.weight() == other.weight()
                && one.state() == other.state()
                && one.zone().equals(other.zone())
                && one.labels().equals(other.labels());
    }
}
