package io.evenkeel.sources.lrs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Calls;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CallLedgerTest {
    private final CallLedger ledger = new CallLedger();

    private Calls report(int issued, int succeeded, int errors, int open) {
        return ledger.settle(7, List.of(new EndpointCounts("10.0.0.1:80", issued, succeeded, errors, open)), 1)
                .get(0);
    }

    @Test
    void callsWaitWhileTheyAreOpenAndHaveFailedOnceTheirCallerGivesUp() {
        report(5, 5, 0, 0);

        assertThat(report(10, 0, 0, 10))
                .extracting(Calls::waiting, Calls::growth, Calls::failed)
                .containsExactly(10.0, 10.0, 0.0);
        assertThat(report(0, 0, 0, 4))
                .extracting(Calls::waiting, Calls::growth, Calls::failed)
                .containsExactly(4.0, -6.0, 6.0);
    }

    @Test
    void aStreamThatWasAnsweredNeitherWaitsNorFailsWhenItEnds() {
        assertThat(report(20, 20, 0, 20).waiting()).isZero();
        assertThat(report(0, 0, 0, 0).failed()).isZero();
    }

    @Test
    void aFailedConnectionCountsThoughNoRequestWasIssued() {
        assertThat(report(0, 0, 3, 0).failed()).isEqualTo(3);
    }

    @Test
    void theConnectionsOfATcpProxyAreNoFailures() {
        assertThat(report(50, 0, 0, 10).waiting()).isZero();
        assertThat(report(50, 0, 0, 10).failed()).isZero();
    }

    @Test
    void onlyATcpProxyHasConnectionsThatLast() {
        assertThat(report(3, 0, 0, 10).lasting()).isPositive();
        assertThat(report(50, 0, 0, 10).lasting()).isZero();
        assertThat(report(1, 1, 0, 10).lasting()).isZero();
    }

    @Test
    void aClientOfFewCallsIsNotExcusedTheOneThatFails() {
        for (int i = 0; i < 30; i++) {
            report(1, 1, 0, 0);
        }

        assertThat(report(1, 0, 1, 0).excused()).isLessThan(0.1);
        assertThat(report(1000, 400, 600, 0).excused()).isCloseTo(600, within(15.0));
    }

    @Test
    void everyCallIsAnsweredFailedOrWaitingHoweverItIsCutIntoReports() {
        Random random = new Random(1);
        Calls sum = report(1, 1, 0, 0);
        int issuedInAll = 1;
        int open = 0;
        for (int i = 0; i < 1000; i++) {
            int issued = random.nextInt(20);
            open += issued;
            int succeeded = random.nextInt(open + 1);
            int errors = random.nextInt(open - succeeded + 1);
            open -= succeeded + errors;
            open -= random.nextInt(open + 1);
            issuedInAll += issued;

            Calls calls = report(issued, succeeded, errors, open);

            sum = sum.plus(calls);
            assertThat(calls.waiting()).isEqualTo(open).isEqualTo(sum.growth());
            assertThat(sum.ended() + open).isEqualTo(issuedInAll);
        }
    }
}
