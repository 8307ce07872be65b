package io.evenkeel.transport.listen;

import com.google.common.base.Throwables;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.process.Failure;
import java.net.InetSocketAddress;
import java.util.Locale;

/** An address that a listener may bind, and the flag that chose it. */
public record ListenAddress(String flag, HostPort address, InetSocketAddress socket) {
    /** Refuses to let strangers in unless told to: whoever can report can steer traffic. */
    public static ListenAddress of(String flag, HostPort address, AccessControl accessControl, boolean insecure) {
        ListenAddress listenAddress = resolve(flag, address);
        if (!listenAddress.isLoopback() && !accessControl.authenticates() && !insecure) {
            throw new Failure(
                    flag + " " + address
                            + " is open to other machines, and nothing checks who calls; add --access or --tls-client-ca, or --insecure");
        }
        return listenAddress;
    }

    /** For datagrams, which can carry a token but no certificate, and are never encrypted. */
    public static ListenAddress forDatagrams(
            String flag, HostPort address, AccessControl accessControl, boolean insecure) {
        ListenAddress listenAddress = resolve(flag, address);
        if (accessControl.authenticates() && !accessControl.takesTokens()) {
            throw new Failure(listenAddress
                    + ": a datagram cannot show a certificate; add --access, with a token for its senders");
        }
        if (!listenAddress.isLoopback() && !insecure) {
            throw new Failure(
                    listenAddress
                            + " is open to other machines, and datagrams cross the network in clear; use a loopback address, or add --insecure");
        }
        return listenAddress;
    }

    private static ListenAddress resolve(String flag, HostPort address) {
        InetSocketAddress socket = new InetSocketAddress(address.host(), address.port());
        if (socket.isUnresolved()) {
            throw new Failure(flag + " " + address + ": cannot resolve the host; give an address of this machine");
        }
        return new ListenAddress(flag, address, socket);
    }

    public boolean isLoopback() {
        return socket.getAddress().isLoopbackAddress();
    }

    /** With the port that the system chose, if 0 was asked for. */
    HostPort bound(int port) {
        return new HostPort(address.host(), port);
    }

    /** The name under which its socket passes to a successor. */
    @Override
    public String toString() {
        return flag + " " + address;
    }

    public Failure failure(Throwable cause) {
        String reason = String.valueOf(Throwables.getRootCause(cause).getMessage());
        // Netty's native transport gives the number of the error, and sometimes its name.
        String lower = reason.toLowerCase(Locale.ROOT);
        return new Failure(
                lower.contains("in use") || lower.contains("(-98)")
                        ? flag + " " + address + " is in use; stop what listens there, or choose another port"
                        : flag + " " + address + ": cannot listen (" + reason
                                + "); give an address of this machine and a port that this user may bind",
                cause);
    }
}
