package io.evenkeel.app.admin.api;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.worker.Suspects;
import io.evenkeel.core.worker.Vitals;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one service, from the routing DB and from its owner.
 *
 * @param table null if the service has only a file so far
 * @param ownerAnswered whether the owner could be asked
 * @param vitals null unless the owner answered and runs the service
 */
record Standing(
        StoredService settings,
        @Nullable Stored<RoutingTable> table,
        @Nullable GroupMember owner,
        boolean ownerAnswered,
        @Nullable Vitals vitals) {
    /** A write takes milliseconds, and a change of owner a few seconds. */
    private static final Duration STALE_AFTER = Duration.ofSeconds(5);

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
        if (vitals != null && vitals.tableDelay().compareTo(STALE_AFTER) > 0) {
            troubles.add("The routing table is stale: a newer one has waited "
                    + vitals.tableDelay().toSeconds() + " s to be stored"
                    + (vitals.writeTrouble() == null ? "" : " (" + vitals.writeTrouble() + ")")
                    + ". Clients keep the last one.");
        }
        if (vitals != null && vitals.frozen()) {
            troubles.add("Weights are frozen: " + vitals.holding() + ".");
        }
        Suspects suspects = vitals == null ? null : vitals.suspects();
        if (suspects != null && suspects.count() > 0) {
            troubles.add(describe(suspects));
        }
        if (vitals == null && ownerAnswered && owner != null && table != null) {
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

    private static String describe(Suspects suspects) {
        int count = suspects.count();
        StringBuilder text = new StringBuilder(
                count == 1
                        ? "1 endpoint is suspect, and gains no traffic."
                        : count + " endpoints are suspect, and gain no traffic.");
        new TreeMap<>(suspects.first())
                .forEach((address, why) -> text.append("\n" + address + ": " + why.words() + "."));
        if (count > suspects.first().size()) {
            text.append("\nAnd " + (count - suspects.first().size()) + " more.");
        }
        return text + "\nLook at " + (count == 1 ? "that server" : "those servers")
                + ". If all is well, report rps, eps and inflight too, so that a fall in CPU can be believed.";
    }
}
