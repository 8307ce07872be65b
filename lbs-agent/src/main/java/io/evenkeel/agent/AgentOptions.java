package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags of {@code evenkeel agent}. */
public final class AgentOptions {
    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = "--reports",
            paramLabel = "HOST:PORT",
            description = "Where the proxies listen. Default: ${DEFAULT-VALUE}.")
    HostPort reports = new HostPort("127.0.0.1", 18001);

    @Mixin
    private EndpointOptions endpoint = new EndpointOptions();

    @Option(
            names = "--endpoints",
            paramLabel = "FILE",
            description = "Several endpoints (YAML). The flags above are their defaults.")
    private @Nullable Path file;

    @Option(
            names = "--keep-on-stop",
            description = "When the agent itself is stopped, leave its endpoints in rotation.")
    boolean keepOnStop;

    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "Where to serve /healthz, /readyz and /metrics. Default: nowhere.")
    @Nullable
    HostPort http;

    @Option(names = "--name", paramLabel = "NAME", description = "What the log calls this agent.")
    String name = "agent";

    @Option(
            names = "--datacenter",
            paramLabel = "NAME",
            description = "For the log. The proxy decides an endpoint's datacenter.")
    String datacenter = "local";

    @Option(
            names = "--takeover",
            paramLabel = "SOCKET_PATH",
            description =
                    "Replace the agent that was started with this path, with no goodbye; and let the next one do the same.")
    @Nullable
    Path takeover;

    /** Every role takes it, so that they can share their flags. An agent talks only to proxies. */
    @Option(names = "--store", hidden = true)
    private String unusedStore = "";

    @Mixin
    CredentialOptions credentials = new CredentialOptions();

    @Mixin
    AccessOptions access = new AccessOptions();

    @Option(names = "--insecure", description = "Allow listening beyond loopback with no authentication.")
    boolean insecure;

    /** One for each endpoint, from the flags or from the file. */
    List<MonitoredEndpoint.Plan> plans() {
        if (file != null) {
            return EndpointsFile.read(file, spec);
        }
        if (endpoint.service == null || endpoint.address == null) {
            throw new ParameterException(
                    spec.commandLine(),
                    (endpoint.service == null ? "--service" : "--address")
                            + " is missing; give --service and --address, or --endpoints");
        }
        return List.of(endpoint.plan());
    }
}
