package io.evenkeel.client.pick;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.client.pick.FakeChannel.Connection;
import io.grpc.ClientStreamTracer;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TwoChoicesPickerTest {
    private static final int CALLS = 40_000;

    private List<PickerFactory.Ready> endpoints;
    private TwoChoicesPicker picker;

    @Test
    void withNothingInFlightSharesFollowTheWeights() {
        fleet(1, 2, 3, 4);

        assertThat(shares(index -> Status.OK)).containsExactly(new double[] {10, 20, 30, 40}, within(1.0));
    }

    @Test
    void callsThatPileUpAreSharedByWeightFarMoreCloselyThanChanceWould() {
        fleet(1, 2, 3, 4);

        for (int i = 0; i < CALLS; i++) {
            begin(pick());
        }

        // Random picks would be about 100 out.
        assertThat(endpoints)
                .allSatisfy(endpoint ->
                        assertThat(endpoint.calls().inFlight()).isCloseTo(CALLS / 10 * endpoint.weight(), within(10)));
    }

    @Test
    void aStalledEndpointIsTakenOnlyWhenItIsDrawnTwice() {
        fleet(1, 1, 1, 1);
        begin(0);

        assertThat(shares(index -> Status.OK)[0]).isCloseTo(100.0 / 16, within(0.5));
    }

    @Test
    void anEndpointThatFailsFastIsAvoidedThoughItLooksIdleAndRecovers() {
        fleet(1, 1, 1, 1);
        List<ClientStreamTracer> others =
                IntStream.of(1, 2, 3).mapToObj(this::begin).toList();

        assertThat(shares(index -> index == 0 ? Status.UNAVAILABLE : Status.OK)[0])
                .isBetween(0.5, 3.0);

        others.forEach(call -> call.streamClosed(Status.OK));
        assertThat(shares(index -> Status.OK)[0]).isCloseTo(25, within(1.0));
    }

    @Test
    void whenAllFailTheWeightsDecide() {
        fleet(1, 4);

        assertThat(shares(index -> Status.UNAVAILABLE)).containsExactly(new double[] {20, 80}, within(1.0));
    }

    @Test
    void theCallersOwnErrorsAreNotHeldAgainstAnEndpoint() {
        fleet(1, 1, 1);
        List<Status> outcomes = List.of(Status.NOT_FOUND, Status.CANCELLED, Status.OK);

        assertThat(shares(outcomes::get)).containsExactly(new double[] {33.3, 33.3, 33.3}, within(1.0));
    }

    @Test
    void aStreamThatIsDroppedOrClosedBeforeItsHeadersLeavesNothingInFlight() {
        CallStats calls = new CallStats();

        tracer(calls);
        ClientStreamTracer cancelled = tracer(calls);
        cancelled.streamClosed(Status.CANCELLED);
        cancelled.outboundHeaders();

        assertThat(calls.inFlight()).isZero();
    }

    private void fleet(int... weights) {
        endpoints = IntStream.range(0, weights.length)
                .mapToObj(i -> new PickerFactory.Ready(new Connection(String.valueOf(i)), weights[i], new CallStats()))
                .toList();
        picker = new TwoChoicesPicker(endpoints, new SplittableRandom(1)::nextLong);
    }

    /** Each call ends before the next begins. */
    private double[] shares(IntFunction<Status> outcome) {
        double[] percent = new double[endpoints.size()];
        for (int i = 0; i < CALLS; i++) {
            int index = pick();
            begin(index).streamClosed(outcome.apply(index));
            percent[index] += 100.0 / CALLS;
        }
        return percent;
    }

    private int pick() {
        return Integer.parseInt(((Connection) picker.pickSubchannel(null).getSubchannel()).name);
    }

    private ClientStreamTracer begin(int index) {
        ClientStreamTracer tracer = tracer(endpoints.get(index).calls());
        tracer.outboundHeaders();
        return tracer;
    }

    private static ClientStreamTracer tracer(CallStats calls) {
        return calls.newClientStreamTracer(
                ClientStreamTracer.StreamInfo.newBuilder().build(), new Metadata());
    }
}
