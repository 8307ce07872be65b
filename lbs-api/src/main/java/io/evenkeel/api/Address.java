package io.evenkeel.api;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's identity: an IP literal in canonical form, and a port. It is never a host name, because one name makes
 * Envoy refuse a whole assignment.
 */
public final class Address implements Comparable<Address> {
    private static final int FIRST_MULTICAST = 224;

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
        Address plain = plainIpv4(text);
        return plain != null ? plain : parseAny(field, text);
    }

    /** Null unless the text is a valid IPv4 address in canonical form. Nearly every report has one. */
    private static @Nullable Address plainIpv4(String text) {
        int numbers = 0;
        int start = 0;
        int value = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c >= '0' && c <= '9' && i - start < 5 && (i == start || value > 0)) {
                value = 10 * value + (c - '0');
            } else if (i > start
                    && value <= 255
                    && (numbers > 0 || (value > 0 && value < FIRST_MULTICAST))
                    && numbers < 4
                    && c == (numbers < 3 ? '.' : ':')) {
                numbers++;
                start = i + 1;
                value = 0;
            } else {
                return null;
            }
        }
        return numbers == 4 && value > 0 && value <= 65_535 ? new Address(text.substring(0, start - 1), value) : null;
    }

    static Address parseAny(String field, String text) {
        HostPort parsed = HostPort.parse(field, text);
        if (!HostPort.isIpLiteral(parsed.host())) {
            throw new InvalidValueException(
                    field, text, "an IP address and a port, such as 10.0.0.1:8080; resolve the host name first");
        }
        InetAddress ip = InetAddresses.forString(parsed.host());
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

    /** An order that is the same everywhere. Shorter texts come first, so 10.0.0.2 precedes 10.0.0.10. */
    @Override
    public int compareTo(Address other) {
        int order = Integer.compare(ip.length(), other.ip.length());
        order = order != 0 ? order : ip.compareTo(other.ip);
        return order != 0 ? order : Integer.compare(port, other.port);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && port == that.port && ip.equals(that.ip);
    }

    @Override
    public int hashCode() {
        // Neighbouring addresses have neighbouring hashes, which must not meet when HashMap folds the high bits into
        // the low.
        return 0x9e3779b9 * ip.hashCode() + port;
    }

    @Override
    public String toString() {
        return new HostPort(ip, port).toString();
    }
}
