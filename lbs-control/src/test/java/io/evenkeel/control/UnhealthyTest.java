package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.control.strategy.Strategies;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What sources other than reports can say of an endpoint's life. */
class UnhealthyTest {
    private final Rig rig = new Rig(new Discovery.Fixed(List.of()), Rig.PID);

    @BeforeEach
    void list() {
        rig.balancer.list(Rig.listed(1, 1, 1), rig.now);
        rig.refresh();
    }

    @Test
    void anUnhealthyEndpointStaysOutWhateverItReportsAndReturnsThroughSlowStart() {
        setUnhealthy(Set.of(0));
        rig.balance(3, 1, 1, 1);
        assertThat(rig.weights()).containsExactly(0, 10_000, 10_000);
        assertThat(rig.balancer.explain(address(0), rig.now).orElseThrow().toString())
                .contains("health check");

        setUnhealthy(Set.of());
        assertThat(rig.row(0).state()).isEqualTo(State.WARMING);
    }

    @Test
    void theLastEndpointsStayEvenIfTheyAreUnhealthy() {
        setUnhealthy(Set.of(0));
        setUnhealthy(Set.of(0, 1, 2));

        assertThat(rig.weights()).containsExactly(0, 10_000, 10_000);
    }

    @Test
    void aCheckpointKeepsItOut() {
        setUnhealthy(Set.of(0));
        Balancer successor = Balancer.resume(
                        rig.config, Strategies.builtIn(), rig.last.table(), rig.balancer.checkpoint(rig.now), rig.now)
                .orElseThrow();

        assertThat(successor.round(rig.now).table()).isEqualTo(rig.last.table());
    }

    @Test
    void aRestartThatASourceSeesStartsSlowlyAndUndoesNoGoodbye() {
        rig.report(1, Load.NONE, true, null);
        rig.balancer.measure(Measurement.ofRestart(address(0), "scrape"), rig.now);
        rig.balancer.measure(Measurement.ofRestart(address(1), "scrape"), rig.now);
        rig.refresh();

        assertThat(List.of(rig.row(0).state(), rig.row(1).state(), rig.row(2).state()))
                .containsExactly(State.WARMING, State.DRAINING, State.ACTIVE);
    }

    private void setUnhealthy(Set<Integer> endpoints) {
        rig.balancer.unhealthy(Set.copyOf(endpoints.stream().map(Rig::address).toList()));
        rig.refresh();
    }
}
