package io.evenkeel.client.report;

import static io.evenkeel.client.report.FakeProxy.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.Report;
import io.grpc.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(120)
class ReporterTest {
    private final FakeProxy proxy = new FakeProxy();
    private final Reporter.Builder settings = Reporter.builder(proxy.target(), "cart", "localhost:8080")
            .interval(Duration.ofMillis(100))
            .drainTimeout(Duration.ZERO);

    ReporterTest() throws IOException {}

    @AfterEach
    void stop() {
        proxy.close();
    }

    @Test
    void itReportsThisProcessUnderAResolvedAddress() {
        try (Reporter reporter = settings.zone("a").gpu(() -> 0.75).build()) {
            var unused = reporter.requests().begin();
            reporter.start();

            Report report = proxy.awaitReport(
                    any -> any.load().cpu() != null && any.load().cpu() > 0);

            assertThat(report.address().toString()).isIn("127.0.0.1:8080", "[::1]:8080");
            assertThat(report.zone()).isEqualTo("a");
            assertThat(report.load().gpu()).isEqualTo(0.75);
            assertThat(report.load().inflight()).isEqualTo(1);
        }
    }

    @Test
    void eachReporterHasAnInstanceOfItsOwnAndKeepsIt() {
        for (String zone : List.of("first", "second")) {
            try (Reporter reporter = settings.zone(zone).build()) {
                reporter.start(() -> {});
                proxy.awaitReport(
                        report -> report.zone().equals(zone) && report.load().cpu() != null);
            }
        }

        assertThat(proxy.reports.stream().map(Report::instance).distinct())
                .hasSize(2)
                .doesNotContain("");
    }

    enum Trouble {
        GONE,
        SILENT,
        OVERLOADED,
        REFUSING
    }

    @ParameterizedTest
    @EnumSource
    void callsSucceedAndShutdownEndsWhateverTheProxyDoes(Trouble trouble) throws IOException {
        switch (trouble) {
            case GONE -> proxy.close();
            case SILENT -> {
                var unused = proxy.hold();
            }
            case OVERLOADED -> proxy.answer(Status.RESOURCE_EXHAUSTED);
            case REFUSING -> proxy.answer(Status.PERMISSION_DENIED);
        }
        try (Reporter reporter = settings.drainTimeout(Duration.ofMillis(100)).build();
                MeteredServer server = new MeteredServer(reporter.interceptor(), "shop.Cart", MeteredServer::succeed)) {
            reporter.start(() -> {});
            eventually().until(() -> reporter.failedDeliveries() > 0 || !proxy.reports.isEmpty());

            for (int i = 0; i < 500; i++) {
                assertThat(server.call().getCode()).isEqualTo(Status.Code.OK);
            }

            assertThat(reporter.requests().totals().ended()).isEqualTo(500);
        }
    }

    @Test
    void aGaugeThatHangsHoldsUpNeitherRequestsNorTheGoodbye() {
        CountDownLatch stuck = new CountDownLatch(1);
        CountDownLatch released = new CountDownLatch(1);
        try (Reporter reporter = settings.drainTimeout(Duration.ofMinutes(1))
                .gpu(() -> {
                    stuck.countDown();
                    Uninterruptibles.awaitUninterruptibly(released);
                    return 0;
                })
                .build()) {
            reporter.start();
            Uninterruptibles.awaitUninterruptibly(stuck);

            reporter.requests().begin().close();
        } finally {
            released.countDown();
        }

        assertThat(proxy.reports).extracting(Report::draining).containsExactly(true);
    }

    @Test
    void theEndpointIsOutUntilItsWarmUpHasReturned() {
        try (Reporter reporter = settings.build()) {
            reporter.start(() -> {
                eventually().until(() -> proxy.reports.size() >= 3);
                assertThat(proxy.reports).allMatch(Report::draining);
            });

            proxy.awaitReport(report -> !report.draining());
        }
    }

    @Test
    void theEndpointStaysOutIfItsWarmUpFails() {
        try (Reporter reporter = settings.build()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> reporter.start(() -> {
                        throw new IllegalStateException("no cache");
                    }))
                    .withMessage("no cache");

            eventually().until(() -> proxy.reports.size() >= 3);
            assertThat(proxy.reports).allMatch(Report::draining);
        }
    }

    @Test
    void closingSaysGoodbyeAndWaitsForTheLastRequest() {
        Reporter reporter = settings.drainTimeout(Duration.ofMinutes(5)).build();
        reporter.start();
        RequestMeter.Request last = reporter.requests().begin();

        CompletableFuture<Void> closed = CompletableFuture.runAsync(reporter::close, task -> new Thread(task).start());

        proxy.awaitReport(Report::draining);
        assertThat(closed.copy()).failsWithin(1500, TimeUnit.MILLISECONDS);
        last.close();
        assertThat(closed).succeedsWithin(Duration.ofMinutes(1));
    }

    @Test
    void badSettingsAreRefusedByName() {
        assertThatThrownBy(() -> settings.interval(Duration.ZERO)).hasMessageStartingWith("interval: got");
        assertThatThrownBy(() -> settings.cores(0)).hasMessageStartingWith("cores: got");
        assertThatThrownBy(Reporter.builder(proxy.target(), "my cart", "10.0.0.1:80")::build)
                .hasMessageStartingWith("service: got \"my cart\"");
        assertThatThrownBy(Reporter.builder(proxy.target(), "cart", "0.0.0.0:80")::build)
                .hasMessageStartingWith("address: got \"0.0.0.0:80\"");
    }
}
