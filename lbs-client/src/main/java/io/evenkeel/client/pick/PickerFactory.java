package io.evenkeel.client.pick;

import io.grpc.LoadBalancer.Subchannel;
import io.grpc.LoadBalancer.SubchannelPicker;
import java.net.SocketAddress;
import java.util.List;

/** How one channel chooses among the endpoints that it is connected to. */
@FunctionalInterface
interface PickerFactory {
    /** {@code subchannel} and {@code calls} stay the same objects for as long as the endpoint is listed. */
    record Ready(Subchannel subchannel, int weight, CallStats calls) {
        SocketAddress address() {
            return subchannel.getAddresses().getAddresses().get(0);
        }
    }

    /** Called in the channel's synchronization context, with at least one endpoint. */
    SubchannelPicker pickerFor(List<Ready> endpoints);

    /** The same, for one that must also know those that are not ready yet, but have not failed. */
    default SubchannelPicker pickerFor(List<Ready> ready, List<Ready> connecting) {
        return pickerFor(ready);
    }

    /** Holds from the next picker on. */
    default void configure(PickerConfig config) {}
}
