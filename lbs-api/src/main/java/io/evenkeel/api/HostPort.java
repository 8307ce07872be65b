package io.evenkeel.api;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import java.util.Optional;
import java.util.regex.Pattern;

/** A host name or IP literal, and a port, as a person writes them in a flag or a file. Nothing here resolves names. */
public record HostPort(String host, int port) {
    private static final Pattern HOST_NAME =
            Pattern.compile("([a-z0-9_][a-z0-9_-]{0,62}\\.)*[a-z0-9_][a-z0-9_-]{0,62}\\.?");
    private static final Pattern MISTYPED_IP = Pattern.compile("(.*\\.)?[0-9]+\\.?");

    /** Reads {@code HOST:PORT} or {@code [IPV6]:PORT}, and puts the host in canonical form. */
    public static HostPort parse(String field, String text) {
        int colon = text.lastIndexOf(':');
        int port = colon < 0 ? -1 : port(text.substring(colon + 1));
        if (port < 0) {
            throw new InvalidValueException(field, text, "HOST:PORT with a port up to 65535, such as 10.0.0.1:8080");
        }
        String host = text.substring(0, colon);
        boolean bracketed = host.startsWith("[") && host.endsWith("]");
        host = bracketed ? host.substring(1, host.length() - 1) : host;
        if (bracketed != host.contains(":")) {
            throw new InvalidValueException(
                    field,
                    text,
                    "HOST:PORT with no scheme, and brackets around IPv6 alone, such as [2001:db8::1]:8080");
        }
        if (isIpLiteral(host)) {
            return new HostPort(InetAddresses.toAddrString(InetAddresses.forString(host)), port);
        }
        String name = Ascii.toLowerCase(host);
        if (name.length() > Names.MAX_LENGTH
                || !HOST_NAME.matcher(name).matches()
                || MISTYPED_IP.matcher(name).matches()) {
            throw new InvalidValueException(field, text, "a valid IP address or host name before the port");
        }
        return new HostPort(name, port);
    }

    /** This as an endpoint's address, unless the host is a name. */
    public Optional<Address> literal() {
        return isIpLiteral(host) ? Optional.of(Address.parse("address", toString())) : Optional.empty();
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /** Guava also takes scopes ({@code %eth0}), which mean nothing on another machine, and non-ASCII digits. */
    static boolean isIpLiteral(String host) {
        return host.chars().allMatch(c -> c < 128 && c != '%') && InetAddresses.isInetAddress(host);
    }

    private static int port(String digits) {
        if (digits.isEmpty() || digits.length() > 5 || !digits.chars().allMatch(c -> c >= '0' && c <= '9')) {
            return -1;
        }
        int port = Integer.parseInt(digits);
        return port <= 65_535 ? port : -1;
    }
}
