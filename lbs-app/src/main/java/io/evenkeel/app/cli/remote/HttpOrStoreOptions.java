package io.evenkeel.app.cli.remote;

import com.google.protobuf.ByteString;
import io.evenkeel.app.server.StoreFlags;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.http.Router;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** The flags with which an operator's command finds a server, or a store. */
public final class HttpOrStoreOptions extends HttpOptions {
    /** A push or a restore may write every service to the store. */
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec command;

    @Mixin
    private StoreFlags store = new StoreFlags();

    /** With {@code --store}, no server is needed: these routes run in this process, on the store itself. */
    public ApiClient connect(Function<RoutingDb, List<Route>> routes) {
        ParseResult typed = command.commandLine().getParseResult();
        if (typed.hasMatchedOption("--http") && !typed.hasMatchedOption("--store")) {
            // EVENKEEL_STORE may be another datacenter's.
            return dial(TIMEOUT);
        }
        return store.open(Optional.empty(), new SimpleMeterRegistry())
                .<ApiClient>map(db -> new Direct(db, new Router(routes.apply(db))))
                .orElseGet(() -> dial(TIMEOUT));
    }

    private record Direct(RoutingDb db, Router router) implements ApiClient {
        @Override
        public ApiResponse send(String method, String uri, ByteString body) {
            return router.match(method, uri).run(Caller.UNRESTRICTED, body);
        }

        @Override
        public void close() {
            db.close();
        }
    }
}
