package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.EndpointLoad;
import io.evenkeel.proto.v1.Figures;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServiceSummary;
import java.util.List;
import java.util.Map;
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
            @JsonUnwrapped Figures figures) {

        static Row of(Endpoint endpoint, Map<String, EndpointLoad> loads) {
            String address = endpoint.address().toString();
            EndpointLoad load = loads.getOrDefault(address, EndpointLoad.getDefaultInstance());
            return new Row(
                    address,
                    endpoint.hostname(),
                    endpoint.zone(),
                    new TreeMap<>(endpoint.labels()),
                    endpoint.weight(),
                    StatusProtos.word(endpoint.state()),
                    load.hasSuspect() ? load.getSuspect() : null,
                    new TreeMap<>(endpoint.proposals()),
                    load.getFigures());
        }
    }

    static TableJson of(Stored<RoutingTable> table, @Nullable String owner, ServiceLoads loads) {
        ServiceSummary summary = loads.getSummary();
        return new TableJson(
                table.value().service(),
                table.revision(),
                owner,
                summary.hasMaxOverAvg() ? summary.getMaxOverAvg() : null,
                summary.hasHolding() ? summary.getHolding() : null,
                loads.hasSummary() ? summary.getSkippedRounds() : null,
                Lists.transform(table.value().endpoints(), endpoint -> Row.of(endpoint, loads.getEndpointsMap())),
                table.value().drained().stream().map(Address::toString).toList(),
                Maps.transformValues(
                        table.value().remote(),
                        endpoints -> Lists.transform(endpoints, endpoint -> Row.of(endpoint, Map.of()))));
    }
}
