package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.ServiceSummary;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One service in a line. What its owner did not say is left out. */
@JsonInclude(Include.NON_NULL)
record SummaryJson(
        String service,
        @Nullable Long version,
        @Nullable String owner,
        long configRevision,
        Map<String, Double> strategy,
        Map<String, Integer> states,
        @JsonUnwrapped @Nullable ServiceSummary fromOwner,
        List<String> troubles,
        List<TroubleStatus> troubleDetails) {

    /** Those that are idle or have no figure come last. */
    static final Comparator<SummaryJson> WORST_FIRST = Comparator.comparingDouble((SummaryJson service) ->
                    service.fromOwner == null || service.fromOwner.getIdle() ? 0 : service.fromOwner.getMaxOverAvg())
            .reversed()
            .thenComparing(SummaryJson::service);

    static SummaryJson of(ServiceView view) {
        StoredService settings = view.settings();
        List<TroubleStatus> troubles = view.troubles();
        return new SummaryJson(
                settings.service(),
                Optional.ofNullable(view.table()).map(Stored::revision).orElse(null),
                Optional.ofNullable(view.owner()).map(GroupMember::name).orElse(null),
                settings.accepted() == null ? 0 : settings.accepted().revision().number(),
                new TreeMap<>(settings.config()
                        .orElseGet(() -> ServiceConfig.defaults(settings.service()))
                        .strategy()),
                states(view.endpoints()),
                Optional.ofNullable(view.health())
                        .map(ServiceHealth::getSummary)
                        .orElse(null),
                TroubleReport.texts(troubles),
                troubles);
    }

    private static Map<String, Integer> states(List<Endpoint> endpoints) {
        Multiset<Endpoint.State> counts =
                EnumMultiset.create(Lists.transform(endpoints, Endpoint::state), Endpoint.State.class);
        Map<String, Integer> states = new LinkedHashMap<>();
        for (Endpoint.State state : Endpoint.State.values()) {
            states.put(StatusProtos.word(state), counts.count(state));
        }
        return states;
    }
}
