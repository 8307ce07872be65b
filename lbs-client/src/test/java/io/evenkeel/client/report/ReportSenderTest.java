package io.evenkeel.client.report;

import static io.evenkeel.client.report.FakeProxy.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.client.Access;
import io.evenkeel.client.Backoff;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReportSenderTest {
    private static final EndpointIdentity WHO =
            new EndpointIdentity("cart", Address.parse("address", "10.0.0.1:80"), "web-7", "a");
    private static final Duration NEVER_AGAIN = Duration.ofMinutes(10);
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Load BUSY = new Load(0.5, null, null, null, null, null);
    private static final Clock STOPPED = Clock.fixed(Instant.parse("2030-01-01T00:00:00Z"), ZoneOffset.UTC);

    private final FakeProxy proxy = new FakeProxy();
    private final ManagedChannel channel = Access.PLAINTEXT.dial(proxy.target());
    private final ReportChannel proxies = new ReportChannel(channel);
    private ReportSender sender = sender(NEVER_AGAIN, () -> BUSY);

    ReportSenderTest() throws IOException {}

    @AfterEach
    void stop() {
        sender.close();
        channel.shutdownNow();
        proxy.close();
    }

    @Test
    void theFirstReportDoesNotWaitForAnInterval() {
        sender.start();

        assertThat(proxy.awaitReport(any -> true))
                .isEqualTo(new Report("cart", WHO.address(), "web-7", "a", "", BUSY, false, STOPPED.instant()));
    }

    @Test
    void aProxyThatGoesAwayFinishesItsReportAndItsSuccessorGetsTheNext() {
        CompletableFuture<Status> answer = proxy.hold();
        sender.start();
        proxy.awaitReport(any -> true);

        try (FakeProxy successor = proxy.handOver()) {
            CompletableFuture<Void> acknowledged = sender.announce(true);
            answer.complete(Status.OK);

            assertThat(acknowledged).succeedsWithin(PATIENCE);
            assertThat(proxy.reports).extracting(Report::load).containsExactly(BUSY);
            assertThat(successor.reports).extracting(Report::draining).containsOnly(true);
        }
    }

    @Test
    void aReportThatAProxyTookToItsGraveIsSentToTheNext() {
        var unused = proxy.hold();
        sender.start();
        Report unanswered = proxy.awaitReport(any -> true);

        proxy.close();

        try (FakeProxy successor = proxy.handOver()) {
            assertThat(successor.awaitReport(any -> true)).isEqualTo(unanswered);
        }
    }

    @Test
    void aConnectionThatTimesOutIsLeftOnceHoweverManyCallsItHad() {
        long first = proxies.connection();
        proxy.answer(Status.DEADLINE_EXCEEDED);
        CompletableFuture<Void> acknowledged = sender.announce(false);
        eventually().until(() -> sender.failures() > 0);
        proxy.answer(Status.OK);
        assertThat(acknowledged).succeedsWithin(PATIENCE);
        assertThat(proxies.connection()).isNotEqualTo(first);

        proxies.abandon(first);
        assertThat(channel.getState(false)).isEqualTo(ConnectivityState.READY);

        proxies.abandon(proxies.connection());
        eventually().until(() -> channel.getState(false) == ConnectivityState.IDLE);
    }

    @Test
    void onlyTheNewestReportWaitsForASlowProxy() {
        CompletableFuture<Status> answer = proxy.hold();
        sender.start();
        proxy.awaitReport(any -> true);

        IntStream.range(0, 1000).forEach(i -> sender.announce(i % 2 == 0));
        CompletableFuture<Void> acknowledged = sender.announce(true);
        assertThat(acknowledged).isNotDone();
        answer.complete(Status.OK);

        assertThat(acknowledged).succeedsWithin(PATIENCE);
        assertThat(proxy.reports).extracting(Report::draining).endsWith(true).hasSize(2);
    }

    @Test
    void timesRiseEvenIfTheClockDoesNot() {
        assertThat(sender.announce(true)).succeedsWithin(PATIENCE);
        assertThat(sender.announce(false)).succeedsWithin(PATIENCE);

        assertThat(proxy.reports.get(1).time()).isAfter(proxy.reports.get(0).time());
    }

    @Test
    void aRefusedReportIsNotRepeatedButLaterOnesAreSent() {
        proxy.answer(Status.UNAUTHENTICATED);
        sender = sender(Duration.ofMillis(100), () -> BUSY);
        sender.start();

        eventually().until(() -> sender.failures() >= 3);
        proxy.answer(Status.OK);

        eventually().until(() -> sender.delivered() > 0);
        assertThat(proxy.reports).extracting(Report::time).doesNotHaveDuplicates();
    }

    @Test
    void aGoodbyeDoesNotWaitOutAPause() {
        sender = new ReportSender(proxies, WHO, NEVER_AGAIN, () -> BUSY, STOPPED, new Random() {
            @Override
            public long nextLong(long origin, long bound) {
                return NEVER_AGAIN.toNanos();
            }
        });
        proxy.answer(Status.UNAVAILABLE);
        sender.start();
        eventually().until(() -> sender.failures() == 1);
        proxy.answer(Status.OK);

        assertThat(sender.announce(true)).succeedsWithin(PATIENCE);
    }

    @Test
    void aLastGoodbyeKeepsItsTimeThroughAnOutage() {
        AtomicInteger ticks = new AtomicInteger();
        sender = sender(Duration.ofMillis(100), () -> {
            ticks.incrementAndGet();
            return BUSY;
        });
        proxy.answer(Status.UNAVAILABLE);
        sender.start();

        CompletableFuture<Void> acknowledged = sender.leave();
        Report goodbye = proxy.awaitReport(Report::draining);
        int before = ticks.get();
        eventually().until(() -> ticks.get() >= before + 2);
        proxy.answer(Status.OK);

        assertThat(acknowledged).succeedsWithin(PATIENCE);
        assertThat(proxy.reports).filteredOn(Report::draining).containsOnly(goodbye);
    }

    @Test
    void aGoodbyeOutlivesTheCancelledCallThatSaidIt() throws Exception {
        Context.CancellableContext cancelled = Context.current().withCancellation();
        cancelled.cancel(null);

        assertThat(cancelled.call(() -> sender.announce(true))).succeedsWithin(PATIENCE);
        assertThat(sender.failures()).isZero();
    }

    @Test
    void aSourceThatThrowsCostsOnlyItsFigures() {
        AtomicInteger calls = new AtomicInteger();
        sender = sender(Duration.ofMillis(100), () -> {
            if (calls.incrementAndGet() == 1) {
                throw new NoClassDefFoundError("a library");
            }
            return BUSY;
        });

        sender.start();

        proxy.awaitReport(report -> report.load().equals(BUSY));
        assertThat(proxy.reports.get(0).load()).isEqualTo(Load.NONE);
    }

    @Test
    void pausesGrowToTheirLimitAndDiffer() {
        Backoff backoff = new Backoff(Duration.ofSeconds(4), new Random(1));

        List<Duration> pauses = Stream.generate(backoff::next).limit(100).toList();
        backoff.reset();

        assertThat(List.of(pauses.get(0), backoff.next())).allMatch(pause -> pause.toMillis() <= 200);
        assertThat(pauses.subList(5, 100))
                .allMatch(pause -> pause.toMillis() >= 1000 && pause.toMillis() <= 4000)
                .doesNotHaveDuplicates();
    }

    private ReportSender sender(Duration interval, Supplier<Load> source) {
        return new ReportSender(proxies, WHO, interval, source, STOPPED, new Random(1));
    }
}
