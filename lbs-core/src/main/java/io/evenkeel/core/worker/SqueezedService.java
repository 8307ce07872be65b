package io.evenkeel.core.worker;

import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.capacity.CapacityEstimator;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.core.squeeze.SqueezeRunner;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shows a loop's service to its {@link SqueezeRunner}. The builder is replaced whenever the loop starts again. */
record SqueezedService(Supplier<TableBuilder> builder, HealthRecorder recorder) implements SqueezeRunner.Service {
    @Override
    public ServiceConfig config() {
        return builder.get().config();
    }

    @Override
    public List<Pool> pools() {
        return builder.get().balancer().pools();
    }

    @Override
    public @Nullable RoutingTable table() {
        return builder.get().table();
    }

    @Override
    public List<TroubleStatus> troubles() {
        return recorder.troubles().standing();
    }

    @Override
    public void raise(Optional<RaisedWeight> weight) {
        builder.get().raise(weight);
        recorder.setSqueezed(weight.isPresent());
    }

    @Override
    public CapacityEstimator capacity() {
        return builder.get().balancer().capacity();
    }

    @Override
    public void record(Event event) {
        recorder.log().record(event);
    }
}
