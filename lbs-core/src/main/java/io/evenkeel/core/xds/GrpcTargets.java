package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import io.envoyproxy.envoy.config.listener.v3.ApiListener;
import io.envoyproxy.envoy.config.listener.v3.Listener;
import io.envoyproxy.envoy.config.route.v3.Route;
import io.envoyproxy.envoy.config.route.v3.RouteAction;
import io.envoyproxy.envoy.config.route.v3.RouteConfiguration;
import io.envoyproxy.envoy.config.route.v3.RouteMatch;
import io.envoyproxy.envoy.config.route.v3.VirtualHost;
import io.envoyproxy.envoy.extensions.filters.http.router.v3.Router;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.HttpFilter;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.Rds;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClusterSettings;
import java.time.Duration;

/** Builds the listener and route that lead a gRPC client from {@code xds:///NAME} to the cluster of that name. */
final class GrpcTargets {
    /**
     * C core reads a call's start from one clock and its deadline from another, which is one to two seconds ahead. Without
     * this allowance, a timeout under a second would fail every call before it was sent.
     */
    private static final Duration CORE_ALLOWANCE = Duration.ofSeconds(2);

    private GrpcTargets() {}

    static Listener listener(String name, ClientNode.ResourceSource source) {
        HttpConnectionManager manager = HttpConnectionManager.newBuilder()
                .setStatPrefix(name)
                .setRds(Rds.newBuilder().setRouteConfigName(name).setConfigSource(Clusters.configSource(source)))
                .addHttpFilters(HttpFilter.newBuilder()
                        .setName("envoy.filters.http.router")
                        .setTypedConfig(Any.pack(Router.getDefaultInstance())))
                .build();
        return Listener.newBuilder()
                .setName(name)
                .setApiListener(ApiListener.newBuilder().setApiListener(Any.pack(manager)))
                .build();
    }

    static RouteConfiguration route(String name, ClientSettings clients, ClientNode.ClientKind kind) {
        ClusterSettings settings = clients.cluster();
        RouteAction.Builder action = RouteAction.newBuilder().setCluster(name);
        Hashing.policy(clients, kind).ifPresent(action::addHashPolicy);
        settings.retries().map(Upstreams::retries).ifPresent(action::setRetryPolicy);
        settings.timeout()
                .map(timeout -> kind == ClientNode.ClientKind.GRPC_CORE ? timeout.plus(CORE_ALLOWANCE) : timeout)
                .map(Upstreams::duration)
                .ifPresent(timeout ->
                        action.setTimeout(timeout).getMaxStreamDurationBuilder().setMaxStreamDuration(timeout));
        return RouteConfiguration.newBuilder()
                .setName(name)
                .addVirtualHosts(VirtualHost.newBuilder()
                        .setName(name)
                        .addDomains("*")
                        .addRoutes(Route.newBuilder()
                                .setMatch(RouteMatch.newBuilder().setPrefix(""))
                                .setRoute(action)))
                .build();
    }
}
