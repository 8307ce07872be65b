package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.google.common.base.Ascii;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.Spread;
import io.evenkeel.api.Suspicion;
import io.evenkeel.core.worker.Suspects;
import io.evenkeel.core.worker.Vitals;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import java.time.Duration;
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
        @Nullable Integer suspects,
        @Nullable Double maxOverAvg,
        @Nullable Double p95OverAvg,
        @Nullable Lines load,
        @Nullable String holding,
        @Nullable Long skippedRounds,
        @Nullable Double reportAgeSeconds,
        @Nullable Double crossZoneShare,
        List<String> troubles) {

    static final Comparator<SummaryJson> WORST_FIRST = Comparator.comparing(
                    SummaryJson::maxOverAvg, Comparator.nullsLast(Comparator.<Double>reverseOrder()))
            .thenComparing(SummaryJson::service);

    record Lines(String metric, double max, double p95, double average, double p5) {
        static Lines of(Spread spread) {
            return new Lines(word(spread.metric()), spread.max(), spread.p95(), spread.average(), spread.p5());
        }
    }

    static SummaryJson of(Standing standing) {
        StoredService settings = standing.settings();
        Optional<Vitals> vitals = Optional.ofNullable(standing.vitals());
        Optional<Spread> spread = vitals.map(Vitals::spread);
        return new SummaryJson(
                settings.service(),
                Optional.ofNullable(standing.table()).map(Stored::revision).orElse(null),
                Optional.ofNullable(standing.owner()).map(GroupMember::name).orElse(null),
                settings.accepted() == null ? 0 : settings.accepted().revision().number(),
                new TreeMap<>(settings.config()
                        .orElseGet(() -> ServiceConfig.defaults(settings.service()))
                        .strategy()),
                states(standing.endpoints()),
                vitals.map(Vitals::suspects).map(Suspects::count).orElse(null),
                spread.map(Spread::maxOverAvg).orElse(null),
                spread.map(Spread::p95OverAvg).orElse(null),
                spread.map(Lines::of).orElse(null),
                vitals.map(Vitals::holding).orElse(null),
                vitals.map(Vitals::skippedRounds).orElse(null),
                seconds(vitals.map(Vitals::oldestReport).orElse(null)),
                vitals.map(Vitals::crossZoneShare).orElse(null),
                standing.troubles());
    }

    static String word(Enum<?> constant) {
        return Ascii.toLowerCase(constant.name());
    }

    static @Nullable String reason(@Nullable Suspicion suspicion) {
        return suspicion == null ? null : suspicion.words();
    }

    static @Nullable Double seconds(@Nullable Duration time) {
        return time == null ? null : time.toMillis() / 1e3;
    }

    private static Map<String, Integer> states(List<Endpoint> endpoints) {
        Multiset<Endpoint.State> counts =
                EnumMultiset.create(Lists.transform(endpoints, Endpoint::state), Endpoint.State.class);
        Map<String, Integer> states = new LinkedHashMap<>();
        for (Endpoint.State state : Endpoint.State.values()) {
            states.put(word(state), counts.count(state));
        }
        return states;
    }
}
