package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.app.admin.api.DrainRoutes;
import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.app.admin.dashboard.DashboardRoutes;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ProbeRoutes;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.http3.Http3Listener;
import io.evenkeel.transport.listen.BodyHandler;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.upload.UploadRelay;
import io.evenkeel.transport.upload.UploadServer;
import io.evenkeel.transport.upload.UploadTarget;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Wires the listener of {@code --http}, which every process has. Workers and aggregators take large uploads, and a process
 * that is only a proxy passes them on.
 */
final class HttpRole {
    private static final int THREADS = 32;
    private static final int WAITING_REQUESTS = 10_000;
    private static final String UPLOAD_SERVERS = "uploads";
    private static final int RELAYS = 16;
    private static final int WAITING_UPLOADS = 64;
    private static final Duration WAIT_FOR_SUCCESSOR = Duration.ofSeconds(3);

    private final ProcessContext context;
    private final List<Route> routes = new ArrayList<>();
    private final BodyHandler uploads;

    HttpRole(
            ProcessContext context, Roles roles, Optional<ProxyRole> proxy, Consumer<List<ServiceConfig>> requireRoom) {
        this.context = context;
        routes.addAll(new ProbeRoutes(context.readiness::unreadyReason, context.meters).all());
        routes.addAll(new ConfigRoutes(context.db, context.parser, requireRoom, Clock.systemUTC()).all());
        routes.addAll(new DrainRoutes(context.db).all());
        routes.addAll(DashboardRoutes.all());
        proxy.ifPresent(role -> routes.addAll(role.routes()));
        uploads = roles.worker().isPresent() || roles.aggregator().isPresent()
                ? new UploadServer(context.meters)
                : relay(context);
        Executor handlers = context.lifetime.bounded("http", THREADS, WAITING_REQUESTS);
        // Other routes wait for the store and for workers, and reports must not wait behind them.
        Executor reports =
                context.lifetime.bounded("http-reports", Runtime.getRuntime().availableProcessors(), WAITING_REQUESTS);
        routes.replaceAll(route -> route.right() == Right.REPORT ? route.on(reports) : route);
        Optional<HttpListener> overTcp = context.listeners.open(
                "--http",
                address -> new HttpListener(
                        context.sockets, address, context.accessControl, new Router(routes), uploads, handlers));
        context.listeners.open(
                "--http3",
                address -> new Http3Listener(
                        context.sockets,
                        address,
                        context.accessControl,
                        overTcp.orElseThrow(),
                        context.options.takeover,
                        context.meters));
    }

    List<Route> routes() {
        return List.copyOf(routes);
    }

    /** Tells proxies that this process takes uploads, if it does. Unfinished ones are handed back before it drains. */
    void offerUploads(GroupMember self) {
        if (context.options.store.isGiven() && uploads instanceof UploadServer server) {
            context.beforeDrain.own(server);
            dialable(self)
                    .map(server::at)
                    .map(target -> new GroupMember(target.name(), target.address()))
                    .map(member -> context.db.group(UPLOAD_SERVERS).join(member, ownership -> {}))
                    .ifPresent(context.beforeDrain::own);
        }
    }

    private static UploadRelay relay(ProcessContext context) {
        UploadRelay relay = new UploadRelay(
                context.credentials,
                context.lifetime.bounded("upload", RELAYS, WAITING_UPLOADS),
                WAIT_FOR_SUCCESSOR,
                context.meters);
        Consumer<GroupView> follow = servers -> relay.use(servers.members().stream()
                .map(member -> new UploadTarget(member.name(), member.address()))
                .toList());
        context.lifetime.own(context.db.group(UPLOAD_SERVERS).watch(follow));
        return relay;
    }

    private Optional<HostPort> dialable(GroupMember self) {
        HostPort bound = context.listeners.address("--http");
        if (!context.listeners.isWildcard("--http")) {
            return Optional.of(bound);
        }
        try {
            String host = self.address().isEmpty()
                    ? InetAddress.getLocalHost().getHostAddress()
                    : HostPort.parse("--advertise", self.address()).host();
            return Optional.of(new HostPort(host, bound.port()));
        } catch (UnknownHostException e) {
            return Optional.empty();
        }
    }
}
