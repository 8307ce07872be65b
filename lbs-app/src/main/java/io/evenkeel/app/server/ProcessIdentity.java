package io.evenkeel.app.server;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.evenkeel.db.GroupMember;
import io.evenkeel.transport.process.Failure;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.UUID;

/** What a process is called, and where others dial it. */
final class ProcessIdentity {
    private ProcessIdentity() {}

    static GroupMember of(Roles roles, Listeners listeners) {
        String name = roles.process().name;
        if (roles.worker().isEmpty()) {
            String made = roles.command() + "-" + UUID.randomUUID().toString().substring(0, 8);
            return new GroupMember(Objects.requireNonNullElse(name, made), "");
        }
        // No two workers share an address, and a restarted one keeps it. With a name made from that, it gets its
        // services back at once, without waiting for its old registration to expire.
        HostPort address = workerAddress(roles, listeners);
        String made = "worker-" + Ascii.truncate(address.host(), 200, "").replace(':', '_') + "-" + address.port();
        return new GroupMember(Objects.requireNonNullElse(name, made), address.toString());
    }

    private static HostPort workerAddress(Roles roles, Listeners listeners) {
        HostPort bound = listeners.address("--reports");
        ProxyOptions proxy = roles.proxy().orElseThrow();
        if (proxy.advertise != null) {
            return proxy.advertise.port() == 0 ? new HostPort(proxy.advertise.host(), bound.port()) : proxy.advertise;
        }
        if (!listeners.isWildcard("--reports")) {
            return bound;
        }
        return new HostPort(roles.process().store.isGiven() ? ownAddress(proxy.reports) : "127.0.0.1", bound.port());
    }

    private static String ownAddress(HostPort reports) {
        String problem = "--reports " + reports + " is no address that others can dial; give one with --advertise";
        try {
            InetAddress own = InetAddress.getLocalHost();
            if (own.isLoopbackAddress() || own.isLinkLocalAddress()) {
                throw new Failure(problem);
            }
            return InetAddresses.toAddrString(own);
        } catch (UnknownHostException e) {
            throw new Failure(problem, e);
        }
    }
}
