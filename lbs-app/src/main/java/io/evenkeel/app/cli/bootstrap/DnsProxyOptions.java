package io.evenkeel.app.cli.bootstrap;

import com.google.common.base.Ascii;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The flags of the proxies that take their weights from DNS. */
final class DnsProxyOptions {
    @Option(
            names = "--services",
            paramLabel = "NAME",
            split = ",",
            required = true,
            description = "The services that the proxy calls. With several, a request's Host chooses.")
    private List<String> services = new ArrayList<>();

    @Option(
            names = "--dns",
            paramLabel = "HOST:PORT",
            split = ",",
            required = true,
            description = "The --dns of one or more workers, as the proxy will dial them.")
    private List<HostPort> workers = new ArrayList<>();

    @Option(
            names = "--listen",
            paramLabel = "IP:PORT",
            description = "Where the proxy takes HTTP requests. Default: ${DEFAULT-VALUE}.")
    private HostPort listen = new HostPort("127.0.0.1", 10000);

    /** Each once. Their names need no quoting in either proxy's file. */
    List<String> services() {
        Map<String, String> byHost = new HashMap<>();
        for (String service : services) {
            String other = byHost.put(Ascii.toLowerCase(Names.requireName("--services", service)), service);
            if (other != null && !other.equals(service)) {
                throw new InvalidValueException(
                        "--services",
                        service,
                        "a name that differs from " + other + " in more than case, as a Host must");
            }
        }
        if (services.isEmpty()) {
            throw new InvalidValueException("--services", "", "the name of a service");
        }
        return services.stream().distinct().toList();
    }

    List<HostPort> workers() {
        if (workers.isEmpty()) {
            throw new InvalidValueException("--dns", "", "the --dns of a worker");
        }
        return workers.stream()
                .map(worker -> ClientOptions.requireDialable("--dns", worker))
                .distinct()
                .toList();
    }

    HostPort listen() {
        if (listen.port() == 0) {
            throw new InvalidValueException("--listen", listen, "a port from 1 to 65535");
        }
        return BootstrapCommand.requireIp("--listen", listen);
    }
}
