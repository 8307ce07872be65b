package io.evenkeel.api.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ReservationTest {
    private static final long MIB = 1 << 20;

    private final MemoryBudget budget = new MemoryBudget(MemoryBudget.Share.REQUESTS, () -> 80 * MIB);

    @Test
    void theLastEighthIsKeptForSmallRequests() {
        Reservation.in(budget).grow(70 * MIB);

        assertThatThrownBy(() -> Reservation.in(budget).grow(2 * MIB))
                .isInstanceOfSatisfying(
                        NoRoomException.class, e -> assertThat(e.isTemporary()).isTrue());
        Reservation.in(budget).grow(MIB);
        assertThat(budget.refusals()).isEqualTo(1);
    }

    @Property(seed = "1", tries = 100)
    void ofManyThatGrowInAnyOrderOneFinishesAndTheLimitHolds(@ForAll Random random) {
        List<Reservation> growing = new ArrayList<>(
                Stream.generate(() -> Reservation.in(budget)).limit(16).toList());
        int finished = 0;
        while (!growing.isEmpty()) {
            Reservation next = growing.get(random.nextInt(growing.size()));
            try {
                next.grow(2 * MIB);
                assertThat(budget.used()).isLessThanOrEqualTo(budget.limit());
                if (next.bytes() == 60 * MIB) {
                    finished++;
                    next.close();
                    growing.remove(next);
                }
            } catch (NoRoomException e) {
                growing.remove(next);
            }
        }
        assertThat(finished).isPositive();
        assertThat(budget.used()).isZero();
    }

    @Test
    void outsideARequestNothingIsCounted() {
        Reservation request = Reservation.in(budget);
        assertThat(request.during(Reservation::current)).isSameAs(request);

        Reservation.current().grow(Long.MAX_VALUE);

        assertThat(budget.used()).isZero();
    }

    @Test
    void aFullFleetOn256MiBLeavesRoomForClientsAndTheLargestReportRequest() {
        MemoryBudgets budgets = new MemoryBudgets(256 * MIB);
        budgets.fleet().take(budgets.fleet().limit());
        budgets.clients().take(budgets.clients().limit());

        Reservation.in(budgets.requests()).grow(MemoryCosts.ofMessage(Limits.REPORT_REQUEST_BYTES));

        assertThat(budgets.clients().used()).isGreaterThan(20 * MIB);
    }
}
