package io.evenkeel.client.pick;

import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.SubchannelPicker;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Draws two endpoints by weight, and takes the one with fewer calls in flight for its weight. A tie goes to the first,
 * so a client with nothing in flight follows the weights exactly, and no endpoint gets over twice its share of draws.
 *
 * <p>An endpoint that fails quickly has nothing in flight, and would win every comparison. So failures act on the draw,
 * which is repeated with the probability that the endpoint is not {@linkplain CallStats#trust trusted}. If all are failing,
 * the weights decide again.
 */
final class TwoChoicesPicker extends SubchannelPicker {
    private static final int MAX_REDRAWS = 5;

    private record Candidate(PickResult result, long weight, CallStats calls) {}

    private final Candidate[] candidates;
    private final WeightedDraw draw;
    private final LongSupplier random;

    TwoChoicesPicker(List<PickerFactory.Ready> endpoints, LongSupplier random) {
        this.random = random;
        candidates = endpoints.stream()
                .map(endpoint -> new Candidate(
                        PickResult.withSubchannel(endpoint.subchannel(), endpoint.calls()),
                        endpoint.weight(),
                        endpoint.calls()))
                .toArray(Candidate[]::new);
        draw = new WeightedDraw(
                endpoints.stream().mapToInt(PickerFactory.Ready::weight).toArray());
    }

    @Override
    public PickResult pickSubchannel(PickSubchannelArgs args) {
        Candidate first = drawTrusted();
        Candidate second = drawTrusted();
        return first.calls().inFlight() * second.weight() <= second.calls().inFlight() * first.weight()
                ? first.result()
                : second.result();
    }

    private Candidate drawTrusted() {
        for (int redraws = 0; ; redraws++) {
            Candidate candidate = candidates[draw.index(random.getAsLong())];
            float trust = candidate.calls().trust();
            if (trust == 1 || redraws == MAX_REDRAWS || (int) (random.getAsLong() >>> 40) < trust * 0x1p24f) {
                return candidate;
            }
        }
    }
}
