package io.evenkeel.app.admin.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.Suspicion;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.transport.http.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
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
        ServiceStatus status = new ServiceStatus(null, 0, Map.of(), Map.of(), null, null, null, suspects);
        ServiceLoads loads = StatusProtos.loads(status);
        ServiceDetail detail = ServiceDetail.newBuilder().setLoads(loads).build();

        for (Object answer : List.of(
                TableJson.of(TABLE, "w", loads), DetailJson.of(view(health(1)), detail, List.of(), Instant.EPOCH))) {
            JsonNode rows = Json.MAPPER.valueToTree(answer).path("endpoints");
            assertThat(rows.findValues("suspect")).hasSize(1);
            assertThat(rows.at("/1/suspect").asText()).isEqualTo(Suspicion.LOAD_FELL.words());
            assertThat(rows.at("/1/state").asText()).isEqualTo("active");
        }
    }

    @Test
    void theTroubleNamesAFewSuspectsAndCountsTheRest() {
        SummaryJson summary = SummaryJson.of(view(health(
                5,
                "10.0.0.1:80: " + Suspicion.LOAD_FELL.words(),
                "10.0.0.2:80: " + Suspicion.NO_WORK.words(),
                "10.0.0.3:80: " + Suspicion.LOAD_FELL.words())));

        assertThat(suspects(summary)).isEqualTo(5);
        assertThat(summary.troubles())
                .singleElement()
                .asString()
                .startsWith("5 endpoints are suspect")
                .containsSubsequence(
                        "10.0.0.1:80: " + Suspicion.LOAD_FELL.words(),
                        "10.0.0.2:80: " + Suspicion.NO_WORK.words(),
                        "10.0.0.3:80",
                        "2 more",
                        "rps, eps and inflight");
    }

    @Test
    void anOwnerThatKnowsOfNoSuspectsGivesNoTroubleAndOneThatDoesNotAnswerNoCount() {
        assertThat(SummaryJson.of(view(health(0))))
                .extracting(SuspectsJsonTest::suspects, SummaryJson::troubles)
                .containsExactly(0, List.of());
        assertThat(SummaryJson.of(view(null)))
                .extracting(SuspectsJsonTest::suspects, SummaryJson::troubles)
                .containsExactly(null, List.of());
    }

    private static Integer suspects(SummaryJson summary) {
        JsonNode json = Json.MAPPER.valueToTree(summary);
        return json.has("suspects") ? json.get("suspects").asInt() : null;
    }

    private static ServiceHealth health(int suspects, String... first) {
        ServiceHealth.Builder health = ServiceHealth.newBuilder().addAllFirstSuspects(List.of(first));
        health.getSummaryBuilder().setSuspects(suspects);
        return health.build();
    }

    private static ServiceView view(ServiceHealth health) {
        return new ServiceView(
                StoredService.none("cart"), TABLE, new GroupMember("w", ""), health != null, health, List.of());
    }

    private static Address address(int n) {
        return Address.parse("10.0.0." + n + ":80");
    }
}
