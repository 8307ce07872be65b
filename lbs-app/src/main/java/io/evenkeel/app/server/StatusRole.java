package io.evenkeel.app.server;

import io.evenkeel.app.admin.api.ClientRoutes;
import io.evenkeel.app.admin.api.ConfigView;
import io.evenkeel.app.admin.api.DrainProgressRoute;
import io.evenkeel.app.admin.api.StatusRoutes;
import io.evenkeel.app.admin.inspect.Inspection;
import io.evenkeel.app.admin.inspect.Inspector;
import io.evenkeel.app.admin.inspect.Witness;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.config.MegaConfig;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.http.Route;
import io.grpc.ServerServiceDefinition;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Wires what the dashboard and the operator's commands read. Every worker and proxy shows the whole datacenter. */
final class StatusRole {
    private final Optional<Witness> local;
    private final Inspector inspector;
    private final StatusRoutes status;
    private final DrainProgressRoute drains;

    StatusRole(ProcessContext context, TableCache tables, Optional<Witness> local) {
        this.local = local;
        inspector = context.lifetime.own(new Inspector(local, context::dial));
        drains = new DrainProgressRoute(tables, inspector);
        status = new StatusRoutes(
                context.options.datacenter,
                tables,
                context.lifetime.own(new ConfigView(new MegaConfig(context.db).services())),
                inspector,
                context.db::problem,
                Clock.systemUTC());
    }

    List<Route> routes() {
        return Stream.of(status.all(), new ClientRoutes(inspector).all(), List.of(drains.route()))
                .flatMap(List::stream)
                .toList();
    }

    /** What other processes ask this one's worker. */
    Optional<ServerServiceDefinition> inspection() {
        return local.map(Inspection::of);
    }

    void onRoster(GroupView roster) {
        inspector.onRoster(roster);
    }

    void setLocalWorker(GroupMember worker) {
        inspector.beside(worker);
    }
}
