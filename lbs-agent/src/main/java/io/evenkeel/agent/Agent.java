package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.Names;
import io.evenkeel.client.Access;
import io.evenkeel.client.report.ReportChannel;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.process.Systemd;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The agent and its flags. */
public final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = "--reports",
            paramLabel = "HOST:PORT",
            description = "Where the proxies listen. Default: ${DEFAULT-VALUE}.")
    private HostPort reports = new HostPort("127.0.0.1", 18001);

    @Mixin
    private EndpointOptions endpoint = new EndpointOptions();

    @Option(
            names = "--endpoints",
            paramLabel = "FILE",
            description = "Several endpoints (YAML). The flags above are their defaults.")
    private @Nullable Path endpoints;

    @Option(
            names = "--keep-on-stop",
            description = "When the agent itself is stopped, leave its endpoints in rotation.")
    private boolean keepOnStop;

    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "Where to serve /healthz, /readyz and /metrics. Default: nowhere.")
    private @Nullable HostPort http;

    @Option(names = "--name", paramLabel = "NAME", description = "What the log calls this agent.")
    private String name = "agent";

    @Option(
            names = "--datacenter",
            paramLabel = "NAME",
            description = "For the log. The proxy decides an endpoint's datacenter.")
    private String datacenter = "local";

    @Option(
            names = "--takeover",
            paramLabel = "SOCKET_PATH",
            description =
                    "Replace the agent that was started with this path, with no goodbye; and let the next one do the same.")
    private @Nullable Path takeover;

    /** Every role takes it, so that they can share their flags. An agent talks only to proxies. */
    @Option(names = "--store", hidden = true)
    private String unusedStore = "";

    @Mixin
    private CredentialOptions credentialOptions = new CredentialOptions();

    @Mixin
    private AccessOptions accessOptions = new AccessOptions();

    @Option(names = "--insecure", description = "Allow listening beyond loopback with no authentication.")
    private boolean insecure;

    public void run() throws InterruptedException {
        if (endpoints == null && (endpoint.service == null || endpoint.address == null)) {
            throw new ParameterException(
                    spec.commandLine(),
                    (endpoint.service == null ? "--service" : "--address")
                            + " is missing; give --service and --address, or --endpoints");
        }
        List<MonitoredEndpoint.Plan> plans = endpoints == null ? List.of(endpoint.plan()) : EndpointsFile.read(endpoints, spec);
        AgentListener probes = http == null ? null : new AgentListener();
        MeterRegistry meters = probes == null ? new CompositeMeterRegistry() : probes.meters();
        CredentialReloader reloader = new CredentialReloader(meters);
        Credentials credentials = credentialOptions.load(reloader);
        ReportChannel channel = new ReportChannel(new Access(credentials.forGrpc(), credentials.token())
                .dial("dns:///" + reports.toString().replace("[", "%5B").replace("]", "%5D")));
        List<MonitoredEndpoint> endpoints = MonitoredEndpoint.all(plans, channel);

        String identity =
                Names.requireName("--name", name) + " in datacenter " + Names.requireName("--datacenter", datacenter);
        AgentTakeover relief = takeover == null ? null : new AgentTakeover(takeover, Optional.ofNullable(probes), meters);
        String listening = "";
        if (http != null && probes != null) {
            // An agent may dial with TLS and have no certificate to listen with.
            Credentials own = new Credentials(
                    credentials.identity().isPresent(),
                    credentials.identity(),
                    credentials.servers(),
                    credentials.token());
            AccessControl accessControl = accessOptions.load(own, reloader, meters);
            listening = " --http "
                    + probes.listen(
                            ListenAddress.of("--http", http, accessControl, insecure),
                            accessControl,
                            endpoints,
                            relief == null ? Map.of() : relief.inherited());
        }
        long period = CredentialReloader.PERIOD.toMillis();
        var unused = Executors.newSingleThreadScheduledExecutor()
                .scheduleWithFixedDelay(reloader, period, period, TimeUnit.MILLISECONDS);

        LOG.info(
                "{} reports {}: --reports {}{}",
                identity,
                endpoints.size() == 1 ? endpoints.get(0).identity() : endpoints.size() + " endpoints",
                reports,
                listening);
        run(endpoints, probes, relief);
    }

    /** Returns when every endpoint has gone, or a successor has come. */
    private void run(List<MonitoredEndpoint> endpoints, @Nullable AgentListener probes, @Nullable AgentTakeover relief) throws InterruptedException {
        Thread stop = new Thread(() -> stop(endpoints, relief), "shutdown");
        CompletableFuture<?> gone =
                CompletableFuture.allOf(endpoints.stream().map(MonitoredEndpoint::gone).toArray(CompletableFuture[]::new));
        if (relief == null) {
            Runtime.getRuntime().addShutdownHook(stop);
            endpoints.forEach(MonitoredEndpoint::start);
            Systemd.announce();
            gone.join();
            return;
        }
        try (relief) {
            endpoints.forEach(MonitoredEndpoint::start);
            relief.takeCharge(endpoints);
            // Until now the endpoints were the predecessor's, and not this agent's to take out.
            Runtime.getRuntime().addShutdownHook(stop);
            CompletableFuture.anyOf(gone, relief.replaced()).join();
            if (relief.replaced().isDone()) {
                endpoints.forEach(MonitoredEndpoint::close);
                if (probes != null) {
                    probes.leave();
                }
            }
        }
    }

    private void stop(List<MonitoredEndpoint> endpoints, @Nullable AgentTakeover relief) {
        if (relief != null) {
            relief.close();
        }
        if (!keepOnStop && (relief == null || !relief.replaced().isDone())) {
            endpoints.forEach(each -> each.sayGoodbye("the agent is stopping", MonitoredEndpoint.SHORT_TIMEOUT));
            endpoints.forEach(each -> each.gone().join());
        }
        // The JVM would report the signal, which supervisors take for a failure.
        Runtime.getRuntime().halt(ExitCode.OK);
    }
}
