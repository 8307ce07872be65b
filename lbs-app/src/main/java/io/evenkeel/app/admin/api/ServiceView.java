package io.evenkeel.app.admin.api;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.ServiceHealth;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one service, from the routing DB and from its owner.
 *
 * @param table null if the service has only a file so far
 * @param ownerAnswered whether the owner could be asked
 * @param health null unless the owner answered and runs the service
 */
record ServiceView(
        StoredService settings,
        @Nullable Stored<RoutingTable> table,
        @Nullable GroupMember owner,
        boolean ownerAnswered,
        @Nullable ServiceHealth health) {
    /** A write takes milliseconds, and a change of owner a few seconds. */
    private static final int STALE_AFTER_SECONDS = 5;

    List<Endpoint> endpoints() {
        return table == null ? List.of() : table.value().endpoints();
    }

    /** What is wrong with this service in particular, each with its consequence or its remedy. */
    List<String> troubles() {
        List<String> troubles = new ArrayList<>();
        if (table != null
                && table.value().remote().values().stream().allMatch(List::isEmpty)
                && endpoints().stream().noneMatch(endpoint -> endpoint.weight() > 0)) {
            troubles.add("No endpoint is in rotation, so clients have nowhere to send requests.");
        }
        if (health != null && health.getTableDelaySeconds() > STALE_AFTER_SECONDS) {
            troubles.add("The routing table is stale: a newer one has waited "
                    + (long) health.getTableDelaySeconds() + " s to be stored"
                    + (health.hasWriteTrouble() ? " (" + health.getWriteTrouble() + ")" : "")
                    + ". Clients keep the last one.");
        }
        if (health != null && health.getFrozen()) {
            troubles.add("Weights are frozen: " + health.getSummary().getHolding() + ".");
        }
        if (health != null && health.getSummary().getSuspects() > 0) {
            troubles.add(describeSuspects(health.getSummary().getSuspects(), health.getFirstSuspectsList()));
        }
        if (health == null && ownerAnswered && owner != null && table != null) {
            troubles.add("Its owner, " + owner.name() + ", does not run it, so weights are frozen."
                    + " If this lasts beyond a handover, that worker's log says why.");
        }
        settings.error()
                .ifPresent(error -> troubles.add("Its file was refused, so "
                        + (settings.accepted() == null ? "the defaults apply: " : "the last good settings stay: ")
                        + error));
        settings.tombstonedUntil()
                .ifPresent(until -> troubles.add(
                        "Its file is gone. Its settings stay until " + until + ", and then the defaults apply."));
        return troubles;
    }

    private static String describeSuspects(int count, List<String> first) {
        StringBuilder text = new StringBuilder(
                count == 1
                        ? "1 endpoint is suspect, and gains no traffic."
                        : count + " endpoints are suspect, and gain no traffic.");
        first.forEach(suspect -> text.append("\n" + suspect + "."));
        if (count > first.size()) {
            text.append("\nAnd " + (count - first.size()) + " more.");
        }
        return text + "\nLook at " + (count == 1 ? "that server" : "those servers")
                + ". If all is well, report rps, eps and inflight too, so that a fall in CPU can be believed.";
    }
}
