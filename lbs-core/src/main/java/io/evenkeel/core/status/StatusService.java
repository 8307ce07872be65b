package io.evenkeel.core.status;

import io.evenkeel.api.Address;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.core.dns.Askers;
import io.evenkeel.core.trouble.ProcessTroubles;
import io.evenkeel.core.worker.Worker;
import io.evenkeel.core.xds.ConnectedClients;
import io.evenkeel.proto.v1.ClientList;
import io.evenkeel.proto.v1.ClientQuery;
import io.evenkeel.proto.v1.EndpointQuery;
import io.evenkeel.proto.v1.ExplainAnswer;
import io.evenkeel.proto.v1.Followers;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import io.evenkeel.proto.v1.LoadsByService;
import io.evenkeel.proto.v1.Overview;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proto.v1.ServicesQuery;
import io.evenkeel.proto.v1.SqueezeOffer;
import io.evenkeel.proto.v1.SqueezeReport;
import io.evenkeel.proto.v1.TroubleList;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.evenkeel.proto.v1.capacity.CapacityByService;
import io.evenkeel.proto.v1.capacity.CapacityQuery;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCalls;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Answers for one worker, from its write side and its read side. Each answer that grows with the fleet reserves its
 * memory first.
 *
 * @param hasPredecessor whether the process that this one replaced is still draining
 */
public record StatusService(
        Worker worker, ConnectedClients clients, Askers dns, ProcessTroubles process, BooleanSupplier hasPredecessor)
        implements BindableService {
    @Override
    public ServerServiceDefinition bindService() {
        ServerServiceDefinition.Builder service =
                ServerServiceDefinition.builder(WorkerStatusGrpc.getServiceDescriptor());
        StatusMethod.ALL.forEach(method -> bind(method, service));
        return service.build();
    }

    Overview overview() {
        Map<String, ServiceHealth> services = worker.health();
        Reservation.current().grow(services.size() * MemoryCosts.LISTED_ROW);
        return Overview.newBuilder()
                .putAllServices(services)
                .setStreams(clients.streams())
                .setRefusing(clients.refusing())
                .addAllTroubles(process.now())
                .build();
    }

    TroubleList troubles(ServiceQuery query) {
        return TroubleList.newBuilder()
                .addAllTroubles(process.now().stream()
                        .filter(trouble ->
                                !trouble.hasService() || trouble.getService().equals(query.getService()))
                        .toList())
                .build();
    }

    ServiceDetail detail(ServiceQuery query) {
        reserveRows(query.getService());
        return worker.detail(query.getService()).orElse(ServiceDetail.getDefaultInstance());
    }

    ServiceLoads loads(ServiceQuery query) {
        reserveRows(query.getService());
        return worker.status(query.getService()).map(StatusProtos::loads).orElse(ServiceLoads.getDefaultInstance());
    }

    LoadsByService listLoads(ServicesQuery query) {
        LoadsByService.Builder answer = LoadsByService.newBuilder();
        for (String service : query.getServicesList()) {
            reserveRows(service);
            worker.status(service).ifPresent(status -> answer.putServices(service, StatusProtos.loads(status)));
        }
        return answer.build();
    }

    ExplainAnswer explain(EndpointQuery query) {
        Address address = Address.parse(query.getAddress());
        ExplainAnswer.Builder answer = worker.diagnosis(query.getService(), address);
        worker.explain(query.getService(), address)
                .map(StatusProtos::explanation)
                .ifPresent(answer::setExplanation);
        return answer.build();
    }

    CapacityByService capacity(CapacityQuery query) {
        CapacityByService answer = worker.capacities().statuses(query.getService());
        Reservation.current().grow(answer.getServicesCount() * MemoryCosts.LISTED_ROW);
        return answer;
    }

    SqueezeReport squeeze(ServiceQuery query) {
        return worker.squeezeReport(query.getService()).orElse(SqueezeReport.getDefaultInstance());
    }

    SqueezeOffer offerSqueeze(EndpointQuery query) {
        Optional<Address> address =
                Optional.of(query.getAddress()).filter(text -> !text.isEmpty()).map(Address::parse);
        return worker.offerSqueeze(query.getService(), address).orElse(SqueezeOffer.getDefaultInstance());
    }

    Lag lag(LagQuery query) {
        // Asked first: by the time that a predecessor has gone, some of its clients may have come here.
        boolean complete = !hasPredecessor.getAsBoolean();
        return dns.addTo(clients.lag(query), query).setComplete(complete).build();
    }

    ClientList clients(ClientQuery query) {
        Reservation.current().grow(Math.min(query.getLimit(), clients.streams()) * MemoryCosts.LISTED_SUMMARY);
        return dns.addTo(clients.find(query), query);
    }

    Followers followers(FollowersQuery query) {
        return dns.addTo(clients.followers(query), query);
    }

    private void reserveRows(String service) {
        Reservation.current().grow((1 + worker.endpoints(service)) * MemoryCosts.LISTED_ROW);
    }

    private <Q, A> void bind(StatusMethod<Q, A> method, ServerServiceDefinition.Builder service) {
        service.addMethod(method.descriptor(), ServerCalls.asyncUnaryCall((query, answer) -> {
            try {
                answer.onNext(method.handler().apply(this, query));
                answer.onCompleted();
            } catch (NoRoomException e) {
                answer.onError(e.toStatus().asRuntimeException());
            } catch (IllegalArgumentException e) {
                answer.onError(
                        Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asRuntimeException());
            }
        }));
    }
}
