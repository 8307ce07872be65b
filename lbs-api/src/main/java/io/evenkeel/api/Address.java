package io.evenkeel.api;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's identity: an IP literal in canonical form, and a port. It is never a host name, because one name makes
 * Envoy refuse a whole assignment.
 */
public final class Address implements Comparable<Address> {
    private static final int FIRST_MULTICAST = 224;

    private static final Comparator<String> SHORTER_FIRST =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());
    private static final int LENGTH_SHIFT = 60;
    /** The characters of an IPv4 address, in their order. Each is packed as its place here. */
    private static final String ALPHABET = ".0123456789";

    /**
     * The text of an IPv4 address: four bits for its length, and four for each character. It compares as the text
     * would, and spares every report and table row two objects.
     */
    private final long ipv4;

    private final @Nullable String ipv6;
    private final int port;

    /** The IP address is {@code text} up to {@code length}, in canonical form. */
    private Address(String text, int length, int port) {
        boolean isIpv4 = text.lastIndexOf(':', length - 1) < 0;
        this.ipv4 = isIpv4 ? pack(text, length) : 0;
        this.ipv6 = isIpv4 ? null : text.substring(0, length);
        this.port = port;
    }

    private static long pack(String text, int length) {
        long packed = (long) length << LENGTH_SHIFT;
        for (int i = 0; i < length; i++) {
            long symbol = text.charAt(i) == '.' ? 0 : text.charAt(i) - '0' + 1;
            packed |= symbol << (4 * (length - 1 - i));
        }
        return packed;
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
        return numbers == 4 && value > 0 && value <= 65_535 ? new Address(text, start - 1, value) : null;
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
        return new Address(parsed.host(), parsed.host().length(), parsed.port());
    }

    public static Address of(InetAddress ip, int port) {
        return parse(new HostPort(InetAddresses.toAddrString(ip), port).toString());
    }

    /** The IP address, without brackets. */
    public String ip() {
        if (ipv6 != null) {
            return ipv6;
        }
        char[] text = new char[(int) (ipv4 >>> LENGTH_SHIFT)];
        for (int i = 0; i < text.length; i++) {
            text[i] = ALPHABET.charAt((int) (ipv4 >>> (4 * (text.length - 1 - i))) & 0xf);
        }
        return new String(text);
    }

    public int port() {
        return port;
    }

    /** An order that is the same everywhere. Shorter texts come first, so 10.0.0.2 precedes 10.0.0.10. */
    @Override
    public int compareTo(Address other) {
        int order = ipv6 == null && other.ipv6 == null
                ? Long.compareUnsigned(ipv4, other.ipv4)
                : SHORTER_FIRST.compare(ip(), other.ip());
        return order != 0 ? order : Integer.compare(port, other.port);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that
                && port == that.port
                && ipv4 == that.ipv4
                && Objects.equals(ipv6, that.ipv6);
    }

    @Override
    public int hashCode() {
        // The high bits of a product depend on all of its factor's, so neighbouring addresses land far apart.
        return (int) (((ipv6 == null ? ipv4 : ipv6.hashCode()) * 0x9e3779b97f4a7c15L) >>> 32) + port;
    }

    @Override
    public String toString() {
        return new HostPort(ip(), port).toString();
    }
}
