package io.evenkeel.lab.deploy;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What the autoscalers' queries give ten minutes in, by Prometheus' own engine. Samples are a minute apart. */
@ExtendWith(LabExtension.class)
final class AutoscaleQueryIT {
    private static final String ON_A = "evenkeel_endpoints_needed{instance='a', service='cart.default'}";
    private static final String ON_B = "evenkeel_endpoints_needed{instance='b', service='cart.default'}";
    private static final String STEADY = "12x10";

    private record Case(String name, List<Integer> answer, Map<String, String> series) {}

    private static final List<Case> CASES = List.of(
            gives(12, "one owner", Map.of(ON_A, STEADY, ON_B.replace("cart", "other"), "50x10")),
            gives(12, "two workers both have it", Map.of(ON_A, STEADY, ON_B, "_x9 9 9")),
            gives(9, "the owner has changed", Map.of(ON_A, "12x8 stale", ON_B, "_x9 9 9")),
            gives(9, "the last owner's series was never ended", Map.of(ON_A, "12x7", ON_B, "_x9 9 9")),
            gives(12, "a worker has NaN", Map.of(ON_A, STEADY, ON_B, "_x10 NaN")),
            gives(12, "scraped a minute ago", Map.of(ON_A, "12x9")),
            gives(12, "a trouble has ended", Map.of(ON_A, STEADY, trouble("a", "critical", ""), "1x5 0x4")),
            gives(12, "a mere warning", Map.of(ON_A, STEADY, trouble("a", "warning", "cart.default"), "1x10")),
            gives(12, "another worker's trouble", Map.of(ON_A, STEADY, trouble("b", "critical", ""), "1x10")),
            gives(12, "another service's trouble", Map.of(ON_A, STEADY, trouble("a", "critical", "other"), "1x10")),
            empty("never known", Map.of(ON_B.replace("cart", "other"), "50x10")),
            empty("the scrape has failed", Map.of(ON_A, "12x9 stale")),
            empty("Prometheus has stopped scraping", Map.of(ON_A, "12x8")),
            empty("NaN", Map.of(ON_A, "12x9 NaN")),
            empty("zero", Map.of(ON_A, "12x9 0")),
            empty("the owner is in trouble", Map.of(ON_A, STEADY, trouble("a", "critical", ""), "0x9 1")),
            empty("the service is in trouble", Map.of(ON_A, STEADY, trouble("b", "critical", "cart.default"), "1x10")));

    @Test
    void eachQueryGivesOneFreshFigureOrNothing(Lab lab) throws IOException {
        List<String> queries =
                List.of(AutoscaleRecipes.kedaQuery(), AutoscaleRecipes.adapterQuery("service=cart.default"));
        String tests = Json.MAPPER.writeValueAsString(
                Map.of("tests", CASES.stream().map(each -> test(each, queries)).toList()));

        Tools.run(
                lab,
                Peer.PROMTOOL.program(),
                "test",
                "rules",
                lab.newFile("queries.yaml", tests).toString());
    }

    private static Map<String, Object> test(Case each, List<String> queries) {
        var series = each.series().entrySet().stream()
                .map(one -> Map.of("series", one.getKey(), "values", one.getValue()))
                .toList();
        var answer = each.answer().stream()
                .map(value -> Map.of("labels", "{}", "value", value))
                .toList();
        var checks = queries.stream()
                .map(query ->
                        Map.of("expr", "# " + each.name() + "\n" + query, "eval_time", "10m", "exp_samples", answer))
                .toList();
        return Map.of("interval", "1m", "input_series", series, "promql_expr_test", checks);
    }

    private static Case gives(int answer, String name, Map<String, String> series) {
        return new Case(name, List.of(answer), series);
    }

    private static Case empty(String name, Map<String, String> series) {
        return new Case(name, List.of(), series);
    }

    private static String trouble(String instance, String severity, String service) {
        return "evenkeel_trouble{instance='%s', kind='any', severity='%s', service='%s'}"
                .formatted(instance, severity, service);
    }
}
