package io.evenkeel.api;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.Optional;
import java.util.regex.Pattern;

/** A host name or IP literal, and a port, as a person writes them in a flag or a file. Nothing here resolves names. */
public record HostPort(String host, int port) {
    private static final String FORM = "HOST:PORT with a port up to 65535, such as 10.0.0.1:8080";
    private static final String BRACKETS =
            "HOST:PORT with no scheme, and brackets around IPv6 alone, such as [2001:db8::1]:8080";
    private static final Pattern HOST_NAME =
            Pattern.compile("([a-z0-9_][a-z0-9_-]{0,62}\\.)*[a-z0-9_][a-z0-9_-]{0,62}\\.?");
    private static final Pattern MISTYPED_IP = Pattern.compile("(.*\\.)?[0-9]+\\.?");

    /** Reads {@code HOST:PORT} or {@code [IPV6]:PORT}, and puts the host in canonical form. */
    public static HostPort parse(String field, String text) {
        HostAndPort parts;
        try {
            parts = HostAndPort.fromString(text);
        } catch (IllegalArgumentException e) {
            throw new InvalidValueException(field, text, FORM);
        }
        if (!parts.hasPort()) {
            throw new InvalidValueException(
                    field, text, parts.getHost().equals(text) && text.contains(":") ? BRACKETS : FORM);
        }
        Optional<InetAddress> ip = ipLiteral(parts.getHost());
        if (ip.isPresent()) {
            return new HostPort(InetAddresses.toAddrString(ip.get()), parts.getPort());
        }
        String name = Ascii.toLowerCase(parts.getHost());
        if (name.length() > Names.MAX_LENGTH
                || !HOST_NAME.matcher(name).matches()
                || MISTYPED_IP.matcher(name).matches()) {
            throw new InvalidValueException(field, text, "a valid IP address or host name before the port");
        }
        return new HostPort(name, parts.getPort());
    }

    /** This as an endpoint's address, unless the host is a name. */
    public Optional<Address> literal() {
        return ipLiteral(host).map(ip -> Address.of(ip, port));
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /** Guava also takes scopes ({@code %eth0}), which mean nothing on another machine, and non-ASCII digits. */
    static Optional<InetAddress> ipLiteral(String host) {
        if (host.contains("%") || !CharMatcher.ascii().matchesAllOf(host)) {
            return Optional.empty();
        }
        try {
            return Optional.of(InetAddresses.forString(host));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
