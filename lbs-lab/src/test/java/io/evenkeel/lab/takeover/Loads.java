package io.evenkeel.lab.takeover;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Reports over every transport at once. */
final class Loads {
    static final int ENDPOINTS = 1_500;
    private static final Duration PAUSE = Duration.ofMillis(50);

    private Loads() {}

    /** Each endpoint reports once, and must not expire on a slow machine. */
    static void configure(Server aggregator) {
        for (Transport transport : Transport.values()) {
            aggregator.configure(transport.service(), "strategy: round_robin\nexpire_after: 1h");
        }
    }

    static List<ReportLoad> start(Lab lab, Server intake) {
        return start(lab, intake, PAUSE);
    }

    /** A longer pause makes the reports last longer. */
    static List<ReportLoad> start(Lab lab, Server intake, Duration pause) {
        List<ReportLoad> loads = Stream.of(Transport.values())
                .map(transport -> lab.own(new ReportLoad(intake, transport, ENDPOINTS)))
                .toList();
        loads.forEach(
                load -> load.start((transport, endpoint, cpu) -> transport.send(intake, endpoint, cpu), 1, pause));
        return loads;
    }

    /** Lets each send a few more, so that the state after a change is tried too. */
    static void awaitMore(List<ReportLoad> loads) {
        for (ReportLoad load : loads) {
            int before = load.sent();
            Lab.await("more reports").until(() -> load.sent() > before + 3 || load.isUsedUp());
        }
    }

    static void assertNothingLost(List<ReportLoad> loads) {
        awaitMore(loads);
        loads.forEach(ReportLoad::close);
        for (ReportLoad load : loads) {
            assertThat(load.failures()).isEmpty();
            Lab.await("every accepted report to reach its owner")
                    .untilAsserted(() -> assertThat(load.missing()).isEmpty());
        }
    }
}
