package io.evenkeel.app.cli.bootstrap;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.control.routing.Selector;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code evenkeel bootstrap envoy-gateway}. */
@Command(
        name = "envoy-gateway",
        description =
                "Print an EnvoyPatchPolicy for `kubectl apply`, by which one cluster takes its endpoints from Evenkeel.")
@SuppressWarnings("NullAway.Init") // picocli sets the flags that are required.
final class EnvoyGatewayCommand extends PrintingCommand implements Runnable {
    private static final Pattern GATEWAY = Pattern.compile("([a-z0-9-]{1,63})/([a-z0-9.-]{1,253})");

    @Option(
            names = "--service",
            paramLabel = "NAME",
            required = true,
            description = "The service, or a shard such as cart~shard=3.")
    private String service;

    @Option(names = "--gateway", paramLabel = "NAMESPACE/NAME", required = true, description = "The Gateway.")
    private String gateway;

    @Option(
            names = "--cluster",
            paramLabel = "NAME",
            required = true,
            description = "Envoy Gateway's name for the cluster, such as httproute/NAMESPACE/ROUTE/rule/0.")
    private String cluster;

    @Option(
            names = "--xds",
            paramLabel = "HOST:PORT",
            required = true,
            description = "Evenkeel, as the gateway's Envoys will dial it.")
    private HostPort xds;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "Use TLS, and trust these authorities (PEM), at this path in the Envoys' pods.")
    private @Nullable String ca;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "The Envoys' certificate chain, for mutual TLS.")
    private @Nullable String certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The key of --tls-cert.")
    private @Nullable String key;

    @Override
    public void run() {
        Names.requireName("--service", Selector.serviceOf(service));
        if (Selector.parse(service).isEmpty()) {
            throw new InvalidValueException("--service", service, "a service, or a shard such as cart~shard=3");
        }
        Matcher parts = GATEWAY.matcher(gateway);
        if (!parts.matches()) {
            throw new InvalidValueException("--gateway", gateway, "a namespace, /, and a name, such as default/eg");
        }
        if (Names.requireText("--cluster", cluster).isEmpty()) {
            throw new InvalidValueException("--cluster", cluster, "a name such as httproute/default/shop/rule/0");
        }
        EnvoyGatewayPatch patch = new EnvoyGatewayPatch(
                service,
                parts.group(1),
                parts.group(2),
                cluster,
                ClientOptions.requireDialable("--xds", xds),
                ClientOptions.tls("--tls", ca, certificate, key));
        out().println(patch.toJson().toPrettyString());
    }
}
