package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Explanation;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Spread;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ExplainTest {
    private final Rig rig = new Rig();

    @Test
    void theTermsAddUpToTheChangeThatTheTableShows() {
        rig.balance(2, 0.7, 1, 1, 1, 1);
        double before = rig.share(0) / rig.share(1);

        rig.balance(1, 0.7, 1, 1, 1, 1);

        Explanation slow = explain(0);
        Explanation.Step step = slow.step();
        assertThat(slow.endpoint()).isEqualTo(rig.row(0));
        assertThat(slow.measured().cpu()).isGreaterThan(slow.typical().cpu());
        assertThat(step.error()).isPositive();
        assertThat(step.integral()).isCloseTo(-step.gain() * step.error(), within(1e-12));
        assertThat(step.proportional() + step.integral() + step.derivative()).isCloseTo(step.change(), within(1e-12));
        assertThat(Math.log(rig.share(0) / rig.share(1) / before))
                .isCloseTo(step.change() - explain(1).step().change(), within(1e-3));
        assertThat(slow.rule()).contains("No bound");
    }

    @Test
    void anEndpointThatFailsIsSaidToBeAtTheFloorForThat() {
        for (int round = 0; round < 30; round++) {
            double rps = 1000 + round;
            rig.play(1, 8, i -> new Load(0.4 * rig.share(i), null, null, null, rps, i == 0 ? rps : 0));
        }

        assertThat(explain(0).rule()).contains("fails more requests", "at the floor");
    }

    @Test
    void eachStateHasItsOwnReason() {
        rig.balance(4, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
        rig.play(5, 12, i -> i == 0 ? null : cpu(0.4));
        rig.balancer.drain(Set.of(address(1)));
        rig.report(2, Load.NONE, true, null);
        rig.report(12, Load.NONE);
        rig.refresh();

        assertThat(explain(0).rule()).contains("silent");
        assertThat(explain(0).age()).isEqualTo(Duration.ofSeconds(25));
        assertThat(explain(1).rule()).contains("operator");
        assertThat(explain(2).rule()).contains("said that it is draining");
        assertThat(explain(12).rule()).contains("none of the service's metrics", "10% of its weight");
        assertThat(explain(12).step()).isNull();
        assertThat(rig.balancer.explain(address(13), rig.now)).isEmpty();
    }

    @Test
    void aDryRunShowsItsStepButIsNotGivenAsTheReason() {
        rig.balancer.configure(Rig.config(Rig.BY_REPORT, Map.of("pid", 0.0, "round_robin", 100.0)), rig.now);
        rig.balance(3, 1, 2);

        assertThat(explain(0).step().change()).isNegative();
        assertThat(explain(0).rule()).isEqualTo("The strategy round_robin sets its weight.");
    }

    @Test
    void statusGivesTheSpreadOfLoadAndTheAgeOfReports() {
        rig.play(1, 100, i -> cpu(i + 1));
        rig.pass(Rig.INTERVAL / 5);
        rig.report(0, cpu(1));

        ServiceStatus status = rig.balancer.status(rig.now);

        assertThat(status.spread()).isEqualTo(new Spread(Metric.CPU, 100, 95, 50.5, 5));
        assertThat(status.oldestReport()).isEqualTo(Duration.ofSeconds(1));
        assertThat(status.ages()).hasSize(100).containsEntry(address(0), Duration.ZERO);
        assertThat(rig.balancer.summary(rig.now).spread()).isEqualTo(status.spread());
    }

    private Explanation explain(int endpoint) {
        return rig.balancer.explain(address(endpoint), rig.now).orElseThrow();
    }
}
