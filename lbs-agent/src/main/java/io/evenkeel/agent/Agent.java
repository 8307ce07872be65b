package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.Names;
import io.evenkeel.client.Access;
import io.evenkeel.client.report.ReportChannel;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.process.Lifetime;
import io.evenkeel.transport.process.Systemd;
import io.evenkeel.transport.takeover.ProcessTakeover;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One agent process. It stops when its lifetime ends, and then takes its endpoints out of rotation. */
public final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private final AgentOptions options;
    private final Lifetime lifetime;
    private final List<MonitoredEndpoint> endpoints;
    private final Optional<AgentListener> listener;
    private final ProcessTakeover takeover;

    /** Checks the flags and opens the listener. Nothing is reported yet. */
    public Agent(AgentOptions options, Lifetime lifetime) throws InterruptedException {
        this.options = options;
        this.lifetime = lifetime;
        List<MonitoredEndpoint.Plan> plans = options.plans();
        listener = Optional.ofNullable(options.http).map(address -> new AgentListener(address, options));
        MeterRegistry meters = listener.map(AgentListener::meters).orElseGet(CompositeMeterRegistry::new);
        CredentialReloader reloader = new CredentialReloader(meters);
        Credentials credentials = options.credentials.load(reloader);
        endpoints = MonitoredEndpoint.all(plans, dial(options.reports, credentials), lifetime);
        String name = Names.requireName("--name", options.name);
        String datacenter = Names.requireName("--datacenter", options.datacenter);
        takeover = lifetime.own(new ProcessTakeover(options.takeover, "agent", meters));
        Optional<HostPort> http =
                listener.map(probes -> probes.listen(credentials, reloader, endpoints, takeover.inheritedSockets()));
        reloader.start(lifetime);
        LOG.info(
                "{} in datacenter {} reports {}: --reports {}{}",
                name,
                datacenter,
                endpoints.size() == 1 ? endpoints.get(0).identity() : endpoints.size() + " endpoints",
                options.reports,
                http.map(address -> " --http " + address).orElse(""));
    }

    /** Returns when every endpoint has gone, or a successor has come. */
    public void run() throws InterruptedException {
        lifetime.own(this::stop);
        lifetime.endOnSignal();
        endpoints.forEach(MonitoredEndpoint::start);
        takeover.takeCharge(new AgentTakeover(endpoints, listener.map(AgentListener::sockets)));
        Systemd.announce();
        CompletableFuture.anyOf(allGone(), takeover.replaced()).join();
    }

    private void stop() throws InterruptedException {
        takeover.close();
        // The endpoints of a predecessor or a successor are not this agent's to take out.
        if (takeover.isInCharge() && !options.keepOnStop) {
            endpoints.forEach(each -> each.sayGoodbye("the agent is stopping", MonitoredEndpoint.SHORT_TIMEOUT));
            allGone().join();
        }
        endpoints.forEach(MonitoredEndpoint::close);
        if (takeover.replaced().isDone() && listener.isPresent()) {
            listener.get().drain();
        }
    }

    private CompletableFuture<Void> allGone() {
        return CompletableFuture.allOf(
                endpoints.stream().map(MonitoredEndpoint::gone).toArray(CompletableFuture[]::new));
    }

    private static ReportChannel dial(HostPort proxies, Credentials credentials) {
        String target = "dns:///" + proxies.toString().replace("[", "%5B").replace("]", "%5D");
        return new ReportChannel(new Access(credentials.forGrpc(), credentials.token()).dial(target));
    }
}
