package io.evenkeel.lab.takeover;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Reports over every transport at once. */
final class Loads {
    private static final int ENDPOINTS = 1_500;
    private static final Duration PAUSE = Duration.ofMillis(50);

    private Loads() {}

    static List<ReportLoad> start(Lab lab, Server intake) {
        return Stream.of(Transport.values())
                .map(transport -> lab.own(new ReportLoad(intake, transport, ENDPOINTS, PAUSE)))
                .toList();
    }

    /** Lets each send a few more first, so that the state after a change is tried too. */
    static void assertNothingLost(List<ReportLoad> loads) {
        for (ReportLoad load : loads) {
            int before = load.sent();
            Lab.await("more reports").until(() -> load.sent() > before + 3 || load.isUsedUp());
            load.close();
        }
        for (ReportLoad load : loads) {
            assertThat(load.failures()).isEmpty();
            Lab.await("every accepted report to reach its owner")
                    .untilAsserted(() -> assertThat(load.missing()).isEmpty());
        }
    }
}
