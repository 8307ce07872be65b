package io.evenkeel.client.pick;

import io.grpc.LoadBalancer.Subchannel;
import io.grpc.LoadBalancer.SubchannelPicker;
import java.util.List;

/** How one channel chooses among the endpoints that it is connected to. */
@FunctionalInterface
interface PickerFactory {
    /** {@code subchannel} and {@code calls} stay the same objects for as long as the endpoint is listed. */
    record Ready(Subchannel subchannel, int weight, CallStats calls) {}

    /** Called in the channel's synchronization context, with at least one endpoint. */
    SubchannelPicker pickerFor(List<Ready> endpoints);
}
