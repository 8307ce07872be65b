package io.evenkeel.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TableCacheTest {
    private final TableCache cache = new TableCache(new RaisedRows(table -> table, () -> 0));
    private final List<Report> passedOn = new ArrayList<>();

    @Test
    void aServiceOrAnEndpointTooManyIsRefusedAndOnlyTheKnownOfItsBatchGoOn() {
        Map<String, Stored<RoutingTable>> tables = new HashMap<>();
        for (int i = 0; i < Limits.SERVICES; i++) {
            tables.put("s" + i, table("s" + i, i == 0 ? Limits.ENDPOINTS_PER_SERVICE : 0));
        }
        cache.apply(new Changes<>("store", 1, tables, Set.of(), Map.of()));
        Report known = Rig.report("s0", 0, 0);
        Report joining = Rig.report("s1", 0, 0);

        assertThatThrownBy(() -> cache.admit(List.of(Rig.report("late", 0, 0), known), passedOn::addAll))
                .hasMessageContaining("late would be a service more");
        assertThatThrownBy(() -> cache.admit(
                        List.of(Rig.report("s0", Limits.ENDPOINTS_PER_SERVICE, 0), joining), passedOn::addAll))
                .hasMessageContaining("split the service");

        assertThat(passedOn).containsExactly(known);
    }

    private static Stored<RoutingTable> table(String service, int endpoints) {
        List<Endpoint> rows = IntStream.range(0, endpoints)
                .mapToObj(i -> Endpoint.active(Rig.report(service, i, 0).address(), 1))
                .toList();
        return new Stored<>(new RoutingTable(service, ClientSettings.DEFAULTS, rows), 1);
    }
}
