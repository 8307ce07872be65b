package io.evenkeel.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OwnerNotes;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Stored;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RaisedRowsTest {
    private static final Address ONE = Address.parse("10.0.0.1:80");

    private long seconds;
    private final RaisedRows rows = new RaisedRows(table -> table(2), () -> seconds * 1_000_000_000);

    @Test
    void aRaisedWeightIsShownUntilItsDeadlineWhichOnlyARenewalMoves() {
        rows.written(raised(1));
        seconds = 10;
        rows.written(raised(1));
        assertThat(shown(raised(1))).isEqualTo(2);

        seconds = 15;
        assertThat(shown(raised(1))).isEqualTo(1);

        rows.written(raised(2));
        assertThat(shown(raised(2))).isEqualTo(2);
    }

    private int shown(RoutingTable table) {
        return rows.shown(new Stored<>(table, 1)).value().endpoints().get(0).weight();
    }

    private static RoutingTable raised(long serial) {
        return new RoutingTable(
                "cart",
                ClientSettings.DEFAULTS,
                table(1).endpoints(),
                Map.of(),
                Map.of(),
                Set.of(),
                false,
                table(1).shares(),
                OwnerNotes.NONE,
                Optional.of(new RaisedWeight(ONE, 2, Duration.ofSeconds(15), serial)));
    }

    private static RoutingTable table(int weight) {
        return new RoutingTable("cart", ClientSettings.DEFAULTS, List.of(Endpoint.active(ONE, weight)));
    }
}
