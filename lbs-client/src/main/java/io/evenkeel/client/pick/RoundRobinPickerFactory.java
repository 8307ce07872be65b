package io.evenkeel.client.pick;

import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.SubchannelPicker;
import java.util.List;
import java.util.SplittableRandom;

/** All of a channel's pickers follow one schedule, so no turn is lost or taken twice while gRPC swaps them. */
final class RoundRobinPickerFactory implements PickerFactory {
    private final DeadlineSchedule<PickResult> schedule = new DeadlineSchedule<>(new SplittableRandom());

    @Override
    public SubchannelPicker pickerFor(List<Ready> endpoints) {
        // Two results are equal when their subchannels are, which is how an endpoint keeps its place.
        schedule.update(
                endpoints.stream()
                        .map(endpoint -> PickResult.withSubchannel(endpoint.subchannel()))
                        .toList(),
                endpoints.stream().mapToInt(Ready::weight).toArray());
        return new SubchannelPicker() {
            @Override
            public PickResult pickSubchannel(PickSubchannelArgs args) {
                return schedule.next();
            }
        };
    }
}
