package io.evenkeel.core.status;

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
import io.evenkeel.proto.v1.OverviewQuery;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proto.v1.ServicesQuery;
import io.evenkeel.proto.v1.SqueezeOffer;
import io.evenkeel.proto.v1.SqueezeReport;
import io.evenkeel.proto.v1.TroubleList;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.evenkeel.proto.v1.capacity.CapacityByService;
import io.evenkeel.proto.v1.capacity.CapacityQuery;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.DatacenterQuery;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.function.BiFunction;

/** A method of {@code WorkerStatus} with the code that answers it, so that a process asks its own worker as it does any other. */
public record StatusMethod<Q, A>(MethodDescriptor<Q, A> descriptor, BiFunction<StatusService, Q, A> handler) {
    public static final StatusMethod<OverviewQuery, Overview> OVERVIEW =
            new StatusMethod<>(WorkerStatusGrpc.getGetOverviewMethod(), (service, query) -> service.overview());
    public static final StatusMethod<ServiceQuery, ServiceDetail> SERVICE =
            new StatusMethod<>(WorkerStatusGrpc.getGetServiceMethod(), StatusService::detail);
    public static final StatusMethod<ServiceQuery, ServiceLoads> LOADS =
            new StatusMethod<>(WorkerStatusGrpc.getGetLoadsMethod(), StatusService::loads);
    public static final StatusMethod<ServicesQuery, LoadsByService> LIST_LOADS =
            new StatusMethod<>(WorkerStatusGrpc.getListLoadsMethod(), StatusService::listLoads);
    public static final StatusMethod<EndpointQuery, ExplainAnswer> EXPLAIN =
            new StatusMethod<>(WorkerStatusGrpc.getExplainMethod(), StatusService::explain);
    public static final StatusMethod<CapacityQuery, CapacityByService> CAPACITY =
            new StatusMethod<>(WorkerStatusGrpc.getGetCapacityMethod(), StatusService::capacity);
    public static final StatusMethod<LagQuery, Lag> LAG =
            new StatusMethod<>(WorkerStatusGrpc.getGetLagMethod(), StatusService::lag);
    public static final StatusMethod<ClientQuery, ClientList> CLIENTS =
            new StatusMethod<>(WorkerStatusGrpc.getListClientsMethod(), StatusService::clients);

    public static final StatusMethod<ServiceQuery, TroubleList> TROUBLES =
            new StatusMethod<>(WorkerStatusGrpc.getGetTroublesMethod(), StatusService::troubles);
    public static final StatusMethod<ServiceQuery, SqueezeReport> SQUEEZE =
            new StatusMethod<>(WorkerStatusGrpc.getGetSqueezeMethod(), StatusService::squeeze);
    public static final StatusMethod<EndpointQuery, SqueezeOffer> SQUEEZE_OFFER =
            new StatusMethod<>(WorkerStatusGrpc.getOfferSqueezeMethod(), StatusService::offerSqueeze);
    static final StatusMethod<FollowersQuery, Followers> FOLLOWERS =
            new StatusMethod<>(WorkerStatusGrpc.getGetFollowersMethod(), StatusService::followers);

    static final StatusMethod<DatacenterQuery, DatacenterLoad> DATACENTER_LOAD = new StatusMethod<>(
            WorkerStatusGrpc.getGetDatacenterLoadMethod(),
            (service, query) -> service.worker().load(query.getService()));
    static final List<StatusMethod<?, ?>> ALL = List.of(
            OVERVIEW,
            SERVICE,
            LOADS,
            LIST_LOADS,
            EXPLAIN,
            CAPACITY,
            LAG,
            CLIENTS,
            TROUBLES,
            SQUEEZE,
            SQUEEZE_OFFER,
            FOLLOWERS,
            DATACENTER_LOAD);
}
