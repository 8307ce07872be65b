package io.evenkeel.client.pick;

import io.grpc.ClientStreamTracer;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.Subchannel;
import io.grpc.LoadBalancer.SubchannelPicker;
import io.grpc.Metadata;
import io.grpc.Status;

/**
 * The circuit breaker: refuses calls while the channel has its limit in flight. Calls {@linkplain CallStats count once they
 * are sent}, so a burst can pass the limit by those that are picked meanwhile.
 */
final class LimitingPicker extends SubchannelPicker {
    private final SubchannelPicker picker;
    private final CallStats allCalls;
    private final int limit;
    private final PickResult refusal;

    LimitingPicker(SubchannelPicker picker, CallStats allCalls, int limit) {
        this.picker = picker;
        this.allCalls = allCalls;
        this.limit = limit;
        refusal = PickResult.withDrop(Status.UNAVAILABLE.withDescription(
                limit + " calls are in flight, which is the service's cluster.circuit_breakers.max_requests"));
    }

    @Override
    public PickResult pickSubchannel(PickSubchannelArgs args) {
        if (allCalls.inFlight() >= limit) {
            return refusal;
        }
        PickResult picked = picker.pickSubchannel(args);
        Subchannel subchannel = picked.getSubchannel();
        if (subchannel == null) {
            return picked;
        }
        ClientStreamTracer.Factory ofEndpoint = picked.getStreamTracerFactory();
        return PickResult.withSubchannel(subchannel, ofEndpoint == null ? allCalls : alsoCounting(ofEndpoint));
    }

    private ClientStreamTracer.Factory alsoCounting(ClientStreamTracer.Factory ofEndpoint) {
        return new ClientStreamTracer.Factory() {
            @Override
            public ClientStreamTracer newClientStreamTracer(ClientStreamTracer.StreamInfo info, Metadata headers) {
                return both(
                        ofEndpoint.newClientStreamTracer(info, headers), allCalls.newClientStreamTracer(info, headers));
            }
        };
    }

    /** Passes on the two events that {@link CallStats} counts by. */
    private static ClientStreamTracer both(ClientStreamTracer first, ClientStreamTracer second) {
        return new ClientStreamTracer() {
            @Override
            public void outboundHeaders() {
                first.outboundHeaders();
                second.outboundHeaders();
            }

            @Override
            public void streamClosed(Status status) {
                first.streamClosed(status);
                second.streamClosed(status);
            }
        };
    }
}
