package io.evenkeel.app.server;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.http3.Http3Listener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.process.Lifetime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A process's listeners, by their flags. Every address is checked before the first one opens. */
final class Listeners {
    private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

    private final Lifetime lifetime;
    private final Map<String, ListenAddress> wanted = new HashMap<>();
    private final Map<String, Listener> open = new LinkedHashMap<>();

    Listeners(Roles roles, AccessControl access, Lifetime lifetime) {
        this.lifetime = lifetime;
        boolean insecure = roles.process().insecure;
        want("--http", roles.process().http, access, insecure);
        roles.proxy().ifPresent(proxy -> want("--reports", proxy.reports, access, insecure));
        roles.worker().ifPresent(worker -> want("--xds", worker.xds, access, insecure));
        roles.worker()
                .flatMap(worker -> worker.dns.address(access))
                .ifPresent(dns -> wanted.put("--dns", ListenAddress.of("--dns", dns, access, insecure)));
        roles.proxy()
                .map(proxy -> proxy.udp)
                .ifPresent(udp -> wanted.put("--udp", ListenAddress.forDatagrams("--udp", udp, access, insecure)));
        if (roles.process().http3) {
            ListenAddress http = Objects.requireNonNull(wanted.get("--http"));
            wanted.put("--http3", Http3Listener.addressBeside(http, access, wanted.get("--udp")));
        }
    }

    /** Does nothing if the flag names no address. */
    @CanIgnoreReturnValue
    <L extends Listener> Optional<L> open(String flag, Function<ListenAddress, L> listen) {
        Optional<L> listener = Optional.ofNullable(wanted.get(flag)).map(listen);
        listener.ifPresent(opened -> open.put(flag, lifetime.own(opened)));
        return listener;
    }

    /** With the port that the system chose, if 0 was asked for. */
    HostPort address(String flag) {
        return Objects.requireNonNull(open.get(flag), flag).address();
    }

    /** Whether it listens on every address of the machine, and so names none that others can dial. */
    boolean isWildcard(String flag) {
        return Objects.requireNonNull(wanted.get(flag), flag)
                .socket()
                .getAddress()
                .isAnyLocalAddress();
    }

    /** Drains them all at once, so that the period is spent once. */
    void drain(Listener.Drain drain) throws InterruptedException {
        List<Callable<Void>> drains = new ArrayList<>();
        for (Listener listener : open.values()) {
            drains.add(() -> {
                listener.drain(drain);
                return null;
            });
        }
        try (Lifetime threads = new Lifetime()) {
            var unused = threads.scheduler("drain", drains.size()).invokeAll(drains);
        }
    }

    @Override
    public String toString() {
        return open.keySet().stream().map(flag -> flag + " " + address(flag)).collect(Collectors.joining(" "));
    }

    private void want(String flag, HostPort text, AccessControl access, boolean insecure) {
        ListenAddress address = ListenAddress.of(flag, text, access, insecure);
        if (!address.isLoopback() && access.authenticates() && !access.encrypts()) {
            LOG.warn("{} has no TLS, so tokens cross the network in clear; add --tls-cert and --tls-key", address);
        }
        wanted.put(flag, address);
    }
}
