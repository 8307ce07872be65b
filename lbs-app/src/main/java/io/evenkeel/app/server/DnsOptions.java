package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.core.dns.ShownServices;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.process.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of a worker's DNS server. */
final class DnsOptions {
    @Option(
            names = "--dns",
            paramLabel = "HOST:PORT",
            description = "Where to serve weights as DNS SRV records, over UDP and TCP. Default: nowhere.")
    private @Nullable HostPort address;

    @Option(
            names = "--dns-services",
            paramLabel = "NAME",
            split = ",",
            description = "The services that anyone may look up there: names, or prefixes followed by *."
                    + " Default: all, unless callers are authenticated.")
    private List<String> services = new ArrayList<>();

    /** Empty if DNS is off. Refuses flags that would show what the other listeners hide. */
    Optional<HostPort> address(AccessControl access) {
        if (shown() == ShownServices.ALL && address != null && access.authenticates()) {
            throw new Failure("--dns has no credentials, and would show services that this server hides from unknown"
                    + " callers; name those that anyone may look up, with --dns-services NAME,...");
        }
        if (address == null && !services.isEmpty()) {
            throw new Failure("--dns-services needs --dns, which says where to serve them");
        }
        return Optional.ofNullable(address);
    }

    ShownServices shown() {
        return services.isEmpty() ? ShownServices.ALL : new ShownServices("--dns-services", services);
    }
}
