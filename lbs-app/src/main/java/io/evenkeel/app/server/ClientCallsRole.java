package io.evenkeel.app.server;

import io.evenkeel.core.xds.ConnectedClients;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.Ownership;
import io.evenkeel.proto.v1.CallAck;
import io.evenkeel.proto.v1.CallBatch;
import io.evenkeel.proto.v1.CallForwardingGrpc;
import io.evenkeel.proto.v1.ServiceCalls;
import io.evenkeel.sources.lrs.CallForwarder;
import io.evenkeel.sources.lrs.ClientCallSource;
import io.evenkeel.sources.lrs.ClientCredential;
import io.evenkeel.sources.lrs.LoadStatsService;
import io.evenkeel.sources.lrs.ServedServices;
import io.evenkeel.transport.access.AccessDeniedException;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.listen.GrpcAccess;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Wires the part of a worker that takes its clients' load reports, and brings them to each service's owner. */
final class ClientCallsRole {
    private final ClientCallSource source;
    private final CallLinks links;
    private final LoadStatsService loadStats;

    ClientCallsRole(ProcessContext context, ConnectedClients xds, ClientCallSource source) {
        this.source = source;
        links = context.lifetime.own(new CallLinks(context::dial, source::accept));
        ServedServices services = new XdsServices(xds);
        CallForwarder forwarder =
                new CallForwarder(services, context.sockets.memory().requests(), context.meters);
        loadStats = new LoadStatsService(
                services,
                forwarder,
                (call, headers) -> credential(GrpcAccess.callerOf(context.accessControl, call, headers, Right.READ)),
                context.options.maxStreams,
                System::nanoTime,
                context.meters);
        context.lifetime.repeat("client-calls", CallForwarder.PERIOD, () -> forwarder.flush(links::toOwnerOf));
    }

    void onOwnership(Optional<Ownership> ownership) {
        links.onWorkers(
                ownership.map(Ownership::groupView).orElse(GroupView.EMPTY),
                ownership.map(Ownership::self).orElse(null));
    }

    /** For clients, beside xDS. */
    LoadStatsService loadStats() {
        return loadStats;
    }

    /** For other workers, beside reports. */
    ServerServiceDefinition forwarding() {
        return new CallForwardingGrpc.CallForwardingImplBase() {
            @Override
            public void forwardCalls(CallBatch batch, StreamObserver<CallAck> answer) {
                try {
                    GrpcAccess.requireReportFor(batch.getServicesList().stream().map(ServiceCalls::getService));
                    source.accept(batch);
                    answer.onNext(CallAck.getDefaultInstance());
                    answer.onCompleted();
                } catch (StatusRuntimeException e) {
                    answer.onError(e);
                }
            }
        }.bindService();
    }

    private static Supplier<ClientCredential> credential(Supplier<Caller> identify) {
        return () -> {
            try {
                Caller caller = identify.get();
                return new ClientCredential(
                        caller.equals(Caller.UNRESTRICTED) ? "" : caller.name(), caller::mayReportCallsTo);
            } catch (AccessDeniedException e) {
                // Its stream is being ended.
                return new ClientCredential(Caller.ANONYMOUS.name(), service -> false);
            }
        };
    }

    private record XdsServices(ConnectedClients xds) implements ServedServices {
        @Override
        public @Nullable String serviceOf(String cluster) {
            return xds.serviceOf(cluster);
        }

        @Override
        public int followers(String service) {
            return xds.connections(service);
        }

        @Override
        public int size() {
            return xds.services();
        }
    }
}
