package io.evenkeel.app.server;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.evenkeel.db.GroupMember;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.process.Failure;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.UUID;

/** What a process is called, and where others dial it. */
final class ProcessIdentity {
    private ProcessIdentity() {}

    /**
     * The default name is made from the address, which no two workers share and a restarted one keeps. So it gets its
     * services back at once, without waiting for its old registration to expire.
     */
    static GroupMember ofWorker(Roles plan, ListenAddress reports, int port) {
        HostPort given = plan.proxy().orElseThrow().advertise;
        HostPort address = given != null
                ? new HostPort(given.host(), given.port() == 0 ? port : given.port())
                : new HostPort(dialable(reports, plan.process().store.isGiven()), port);
        String made = "worker-" + Ascii.truncate(address.host(), 200, "").replace(':', '_') + "-" + address.port();
        return new GroupMember(Objects.requireNonNullElse(plan.process().name, made), address.toString());
    }

    static GroupMember ofOther(Roles plan) {
        String made = (plan.proxy().isPresent() ? "proxy-" : "aggregator-")
                + UUID.randomUUID().toString().substring(0, 8);
        return new GroupMember(Objects.requireNonNullElse(plan.process().name, made), "");
    }

    private static String dialable(ListenAddress reports, boolean hasPeers) {
        if (!reports.socket().getAddress().isAnyLocalAddress()) {
            return reports.address().host();
        }
        if (!hasPeers) {
            return "127.0.0.1";
        }
        String problem =
                "--reports " + reports.address() + " is no address that others can dial; give one with --advertise";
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
