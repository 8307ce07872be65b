package io.evenkeel.api;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's identity: an IP literal in canonical form, and a port. It is never a host name, because one name makes
 * Envoy refuse a whole assignment.
 *
 * <p>The text form and the order must never change: subsets and stored tables rest on them.
 */
public final class Address implements Comparable<Address> {
    private static final Comparator<Address> ORDER = Comparator.<Address>comparingInt(address -> address.ip.length())
            .thenComparing(Address::ip)
            .thenComparingInt(Address::port);

    private final String ip;
    private final int port;

    private Address(String ip, int port) {
        this.ip = ip;
        this.port = port;
    }

    public static Address parse(String text) {
        return parse("address", text);
    }

    public static Address parse(String field, String text) {
        HostPort parsed = HostPort.parse(field, text);
        InetAddress ip = HostPort.ipLiteral(parsed.host())
                .orElseThrow(() -> new InvalidValueException(
                        field, text, "an IP address and a port, such as 10.0.0.1:8080; resolve the host name first"));
        if (parsed.port() == 0 || ip.isAnyLocalAddress() || ip.isMulticastAddress()) {
            throw new InvalidValueException(
                    field, text, "an address that clients can dial: not a wildcard, a multicast group or port 0");
        }
        return new Address(parsed.host(), parsed.port());
    }

    public static Address of(InetAddress ip, int port) {
        return parse(new HostPort(InetAddresses.toAddrString(ip), port).toString());
    }

    /** The IP address, without brackets. */
    public String ip() {
        return ip;
    }

    public int port() {
        return port;
    }

    /** Shorter texts come first, so 10.0.0.2 precedes 10.0.0.10. */
    @Override
    public int compareTo(Address other) {
        return ORDER.compare(this, other);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && port == that.port && ip.equals(that.ip);
    }

    @Override
    public int hashCode() {
        // Neighbours must land far apart, or Map.copyOf, which probes linearly, takes quadratic time over a subnet.
        return (int) ((ip.hashCode() * 0x9e3779b97f4a7c15L) >>> 32) + port;
    }

    @Override
    public String toString() {
        return new HostPort(ip, port).toString();
    }
}
