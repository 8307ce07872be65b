package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Load;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An {@link Explanation} as the API shows it. */
@JsonInclude(Include.NON_NULL)
record ExplanationJson(
        String service,
        String owner,
        String address,
        String hostname,
        String zone,
        int weight,
        String state,
        @Nullable String suspect,
        Map<String, Integer> proposals,
        double ramp,
        String rule,
        @Nullable Double reportAgeSeconds,
        Figures latest,
        Figures measured,
        Figures typical,
        Explanation.@Nullable Step step) {

    @JsonInclude(Include.NON_NULL)
    record Figures(
            @Nullable Double cpu,
            @Nullable Double gpu,
            @Nullable Double utilization,
            @Nullable Double inflight,
            @Nullable Double rps,
            @Nullable Double eps) {

        static Figures of(Load load) {
            return new Figures(load.cpu(), load.gpu(), load.utilization(), load.inflight(), load.rps(), load.eps());
        }
    }

    static ExplanationJson of(String service, String owner, Explanation why) {
        Endpoint endpoint = why.endpoint();
        return new ExplanationJson(
                service,
                owner,
                endpoint.address().toString(),
                endpoint.hostname(),
                endpoint.zone(),
                endpoint.weight(),
                SummaryJson.word(endpoint.state()),
                SummaryJson.reason(why.suspicion()),
                new TreeMap<>(endpoint.proposals()),
                endpoint.ramp(),
                why.rule(),
                SummaryJson.seconds(why.age()),
                Figures.of(why.latest()),
                Figures.of(why.measured()),
                Figures.of(why.typical()),
                why.step());
    }
}
