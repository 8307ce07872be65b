package io.evenkeel.app.admin.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Suspicion;
import io.evenkeel.app.admin.inspect.Question.Detail;
import io.evenkeel.core.worker.Suspects;
import io.evenkeel.core.worker.Vitals;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.transport.http.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SuspectsJsonTest {
    private static final Stored<RoutingTable> TABLE = new Stored<>(
            new RoutingTable(
                    "cart",
                    ClientSettings.DEFAULTS,
                    IntStream.rangeClosed(1, 6)
                            .mapToObj(n -> Endpoint.active(address(n), 10_000))
                            .toList()),
            1);

    @Test
    void aSuspectsRowHasTheReasonAndKeepsItsState() {
        Map<Address, Suspicion> suspects = Map.of(address(2), Suspicion.LOAD_FELL);
        ServiceStatus status = new ServiceStatus(null, null, 0, Map.of(), Map.of(), null, null, null, suspects);
        Standing standing = standing(Suspects.of(suspects));

        for (Object answer : List.of(
                TableJson.of(TABLE, "w", Optional.of(status)),
                DetailJson.of(standing, new Detail.Answer(standing.vitals(), status, List.of()), Instant.EPOCH))) {
            JsonNode rows = Json.MAPPER.valueToTree(answer).path("endpoints");
            assertThat(rows.findValues("suspect")).hasSize(1);
            assertThat(rows.at("/1/suspect").asText()).isEqualTo(Suspicion.LOAD_FELL.words());
            assertThat(rows.at("/1/state").asText()).isEqualTo("active");
        }
    }

    @Test
    void theTroubleNamesAFewSuspectsAndCountsTheRest() {
        SummaryJson summary = SummaryJson.of(standing(Suspects.of(IntStream.rangeClosed(1, 5)
                .boxed()
                .collect(Collectors.toMap(
                        SuspectsJsonTest::address, n -> n == 2 ? Suspicion.NO_WORK : Suspicion.LOAD_FELL)))));

        assertThat(summary.suspects()).isEqualTo(5);
        assertThat(summary.troubles())
                .singleElement()
                .asString()
                .startsWith("5 endpoints are suspect")
                .containsSubsequence(
                        "10.0.0.1:80: " + Suspicion.LOAD_FELL.words(),
                        "10.0.0.2:80: " + Suspicion.NO_WORK.words(),
                        "10.0.0.3:80",
                        "2 more",
                        "rps, eps and inflight")
                .doesNotContain("10.0.0.4");
    }

    @Test
    void anOwnerThatKnowsOfNoSuspectsGivesNoTroubleAndAnEarlierReleaseNoCount() {
        assertThat(SummaryJson.of(standing(Suspects.of(Map.of()))))
                .extracting(SummaryJson::suspects, SummaryJson::troubles)
                .containsExactly(0, List.of());
        assertThat(SummaryJson.of(standing(null)))
                .extracting(SummaryJson::suspects, SummaryJson::troubles)
                .containsExactly(null, List.of());
    }

    private static Standing standing(Suspects suspects) {
        Vitals vitals = new Vitals(null, null, false, 0, null, null, 6, 0, suspects, Duration.ZERO, null);
        return new Standing(StoredService.none("cart"), TABLE, new GroupMember("w", ""), true, vitals);
    }

    private static Address address(int n) {
        return Address.parse("10.0.0." + n + ":80");
    }
}
