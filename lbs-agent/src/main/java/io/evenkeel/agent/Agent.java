package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.Names;
import io.evenkeel.client.Access;
import io.evenkeel.client.report.Uplink;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.access.Gate;
import io.evenkeel.transport.access.GateOptions;
import io.evenkeel.transport.access.Reloader;
import io.evenkeel.transport.listen.Binding;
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
    private WardOptions ward = new WardOptions();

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
    private GateOptions gateOptions = new GateOptions();

    @Option(names = "--insecure", description = "Allow listening beyond loopback with no authentication.")
    private boolean insecure;

    public void run() throws InterruptedException {
        if (endpoints == null && (ward.service == null || ward.address == null)) {
            throw new ParameterException(
                    spec.commandLine(),
                    (ward.service == null ? "--service" : "--address")
                            + " is missing; give --service and --address, or --endpoints");
        }
        List<Ward.Plan> plans = endpoints == null ? List.of(ward.plan()) : EndpointsFile.read(endpoints, spec);
        Probes probes = http == null ? null : new Probes();
        MeterRegistry meters = probes == null ? new CompositeMeterRegistry() : probes.meters();
        Reloader reloader = new Reloader(meters);
        Credentials credentials = credentialOptions.load(reloader);
        Uplink uplink = new Uplink(new Access(credentials.forGrpc(), credentials.token())
                .dial("dns:///" + reports.toString().replace("[", "%5B").replace("]", "%5D")));
        List<Ward> wards = Ward.all(plans, uplink);

        String who =
                Names.requireName("--name", name) + " in datacenter " + Names.requireName("--datacenter", datacenter);
        Relief relief = takeover == null ? null : new Relief(takeover, Optional.ofNullable(probes), meters);
        String listening = "";
        if (http != null && probes != null) {
            // An agent may dial with TLS and have no certificate to listen with.
            Credentials own = new Credentials(
                    credentials.identity().isPresent(),
                    credentials.identity(),
                    credentials.servers(),
                    credentials.token());
            Gate gate = gateOptions.load(own, reloader, meters);
            listening = " --http "
                    + probes.listen(
                            Binding.of("--http", http, gate, insecure),
                            gate,
                            wards,
                            relief == null ? Map.of() : relief.inherited());
        }
        long period = Reloader.PERIOD.toMillis();
        var unused = Executors.newSingleThreadScheduledExecutor()
                .scheduleWithFixedDelay(reloader, period, period, TimeUnit.MILLISECONDS);

        LOG.info(
                "{} reports {}: --reports {}{}",
                who,
                wards.size() == 1 ? wards.get(0).who() : wards.size() + " endpoints",
                reports,
                listening);
        run(wards, probes, relief);
    }

    /** Returns when every endpoint has gone, or a successor has come. */
    private void run(List<Ward> wards, @Nullable Probes probes, @Nullable Relief relief) throws InterruptedException {
        Thread stop = new Thread(() -> stop(wards, relief), "shutdown");
        CompletableFuture<?> gone =
                CompletableFuture.allOf(wards.stream().map(Ward::gone).toArray(CompletableFuture[]::new));
        if (relief == null) {
            Runtime.getRuntime().addShutdownHook(stop);
            wards.forEach(Ward::start);
            Systemd.announce();
            gone.join();
            return;
        }
        try (relief) {
            wards.forEach(Ward::start);
            relief.takeCharge(wards);
            // Until now the endpoints were the predecessor's, and not this agent's to take out.
            Runtime.getRuntime().addShutdownHook(stop);
            CompletableFuture.anyOf(gone, relief.replaced()).join();
            if (relief.replaced().isDone()) {
                wards.forEach(Ward::close);
                if (probes != null) {
                    probes.leave();
                }
            }
        }
    }

    private void stop(List<Ward> wards, @Nullable Relief relief) {
        if (relief != null) {
            relief.close();
        }
        if (!keepOnStop && (relief == null || !relief.replaced().isDone())) {
            wards.forEach(each -> each.sayGoodbye("the agent is stopping", Ward.SHORT_PATIENCE));
            wards.forEach(each -> each.gone().join());
        }
        // The JVM would report the signal, which supervisors take for a failure.
        Runtime.getRuntime().halt(ExitCode.OK);
    }
}
