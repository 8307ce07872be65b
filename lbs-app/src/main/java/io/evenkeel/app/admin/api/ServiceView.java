package io.evenkeel.app.admin.api;

import com.google.common.collect.Lists;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.core.trouble.ServiceTroubles;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one service, from the routing DB and from its owner.
 *
 * @param table null if the service has only a file so far
 * @param ownerAnswered whether the owner could be asked
 * @param health null unless the owner answered and runs the service
 * @param ofWorkers what workers' processes find wrong with it, as its clients' refusals
 */
record ServiceView(
        StoredService settings,
        @Nullable Stored<RoutingTable> table,
        @Nullable GroupMember owner,
        boolean ownerAnswered,
        @Nullable ServiceHealth health,
        List<TroubleStatus> ofWorkers) {

    List<Endpoint> endpoints() {
        return table == null ? List.of() : table.value().endpoints();
    }

    /** What is wrong with this service in particular, worst first. */
    List<TroubleStatus> troubles() {
        String service = settings.service();
        List<TroubleStatus> ofOwner = health == null ? List.of() : health.getTroublesList();
        List<Trouble> evident = new ArrayList<>(ServiceTroubles.ofFile(settings));
        if (table != null) {
            evident.addAll(ServiceTroubles.ofTable(table.value()));
        }
        if (health != null) {
            boolean outage = ofOwner.stream().anyMatch(trouble -> Troubles.is(TroubleKind.OUTAGE, trouble));
            evident.addAll(ServiceTroubles.ofHealth(service, health, outage));
        } else if (ownerAnswered && owner != null && table != null) {
            evident.add(ServiceTroubles.notRunning(owner.name()));
        }
        return new TroubleReport()
                .add(ofOwner)
                .add(ofWorkers)
                .addUntimed(Lists.transform(evident, trouble -> trouble.in(service)))
                .worstFirst();
    }
}
