package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Suspicion;
import io.evenkeel.db.Stored;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A routing table as the API shows it: what is published, with the owner's latest figures if it gave any. */
@JsonInclude(Include.NON_NULL)
record TableJson(
        String service,
        long version,
        @JsonInclude(Include.ALWAYS) @Nullable String owner,
        @Nullable Double maxOverAvg,
        @Nullable String holding,
        @Nullable Long skippedRounds,
        List<Row> endpoints,
        @JsonInclude(Include.NON_EMPTY) List<String> drained,
        @JsonInclude(Include.NON_EMPTY) Map<String, List<Row>> remote) {

    @JsonInclude(Include.NON_NULL)
    record Row(
            String address,
            String hostname,
            String zone,
            @JsonInclude(Include.NON_EMPTY) Map<String, String> labels,
            int weight,
            String state,
            @Nullable String suspect,
            @JsonInclude(Include.NON_EMPTY) Map<String, Integer> proposals,
            @Nullable Double cpu,
            @Nullable Double gpu,
            @Nullable Double utilization,
            @Nullable Double inflight,
            @Nullable Double rps,
            @Nullable Double eps) {

        static Row of(Endpoint endpoint, Load load, @Nullable Suspicion suspicion) {
            return new Row(
                    endpoint.address().toString(),
                    endpoint.hostname(),
                    endpoint.zone(),
                    new TreeMap<>(endpoint.labels()),
                    endpoint.weight(),
                    endpoint.state().name().toLowerCase(Locale.ROOT),
                    SummaryJson.reason(suspicion),
                    new TreeMap<>(endpoint.proposals()),
                    load.cpu(),
                    load.gpu(),
                    load.utilization(),
                    load.inflight(),
                    load.rps(),
                    load.eps());
        }
    }

    static TableJson of(Stored<RoutingTable> table, @Nullable String owner, Optional<ServiceStatus> status) {
        var loads = status.map(ServiceStatus::loads).orElse(Map.of());
        var suspects = status.map(ServiceStatus::suspects).orElse(Map.of());
        return new TableJson(
                table.value().service(),
                table.revision(),
                owner,
                status.map(ServiceStatus::maxOverAvg).orElse(null),
                status.map(ServiceStatus::holding).orElse(null),
                status.map(ServiceStatus::skippedRounds).orElse(null),
                table.value().endpoints().stream()
                        .map(endpoint -> Row.of(
                                endpoint,
                                loads.getOrDefault(endpoint.address(), Load.NONE),
                                suspects.get(endpoint.address())))
                        .toList(),
                table.value().drained().stream().map(Address::toString).toList(),
                Maps.transformValues(
                        table.value().remote(),
                        endpoints -> Lists.transform(endpoints, endpoint -> Row.of(endpoint, Load.NONE, null))));
    }
}
