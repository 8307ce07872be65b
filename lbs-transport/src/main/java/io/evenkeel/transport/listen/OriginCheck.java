package io.evenkeel.transport.listen;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.http.HttpError;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.HashSet;
import java.util.Set;

/**
 * Keeps other sites' pages out. A browser lets any page post to any address, loopback included, but always says which
 * page it was. A page can also point its own name at this server, and then read as if it were ours. The Host is still its own.
 */
final class OriginCheck {
    private final boolean checksHost;
    private final Set<String> hosts = new HashSet<>(Set.of("localhost"));

    /** A page has no credentials, so where those are asked for, any name will do. Beyond loopback the names must be given. */
    OriginCheck(ListenAddress address, AccessControl access) {
        checksHost = !access.authenticates()
                && (address.isLoopback() || !access.allowedHosts().isEmpty());
        hosts.addAll(access.allowedHosts());
        hosts.add(Ascii.toLowerCase(address.address().host()));
    }

    /** For a route that needs a right. Programs send no Origin, and some send no Host. */
    void require(HttpHeaders headers) {
        String host = headers.get(HttpHeaderNames.HOST, "");
        String origin = headers.get(HttpHeaderNames.ORIGIN);
        if (origin != null
                && !origin.equalsIgnoreCase("http://" + host)
                && !origin.equalsIgnoreCase("https://" + host)) {
            throw new HttpError(
                    403, "a page from " + InvalidValueException.printable(origin) + " may not call this server");
        }
        if (checksHost && !host.isEmpty() && !isOurs(host)) {
            throw new HttpError(
                    403,
                    "this server checks no credentials, so it does not answer to the name "
                            + InvalidValueException.printable(host)
                            + "; if that name is yours, add it to --allowed-hosts");
        }
    }

    private boolean isOurs(String authority) {
        try {
            String host = CharMatcher.is('.')
                    .trimTrailingFrom(HostAndPort.fromString(authority).getHost());
            return hosts.contains(Ascii.toLowerCase(host)) || InetAddresses.isInetAddress(host);
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
