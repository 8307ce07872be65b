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
import io.netty.handler.codec.http.HttpMethod;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Keeps other sites' pages out. A browser lets any page post to any address, loopback included, but always says which
 * page it was. A page can also point its own name at this server, and then read as if it were ours. The Host is still its own.
 */
final class OriginCheck {
    /** Endings that the public DNS will never have, so that no other site can own such a name. */
    private static final List<String> PRIVATE_ENDINGS = List.of(".svc", ".local", ".internal", ".home.arpa");

    private final boolean checksHost;
    private final boolean isLoopback;
    private final Set<String> hosts = new HashSet<>(Set.of("localhost"));

    /** A page has no credentials, so where those are asked for, any name will do.  */
    OriginCheck(ListenAddress address, AccessControl access) {
        checksHost = !access.authenticates();
        isLoopback = address.isLoopback();
        hosts.addAll(access.allowedHosts());
        hosts.add(Ascii.toLowerCase(address.address().host()));
    }

    /** For a route that needs a right. Programs send no Origin, and some send no Host. */
    void require(HttpMethod method, HttpHeaders headers) {
        String host = headers.get(HttpHeaderNames.HOST, "");
        String origin = headers.get(HttpHeaderNames.ORIGIN);
        if (origin != null
                && !origin.equalsIgnoreCase("http://" + host)
                && !origin.equalsIgnoreCase("https://" + host)) {
            throw new HttpError(
                    403, "a page from " + InvalidValueException.printable(origin) + " may not call this server");
        }
        // A browser leaves the Origin out only when it reads, so other machines' programs may write under any name.
        boolean fromProgram = origin == null && !method.equals(HttpMethod.GET) && !method.equals(HttpMethod.HEAD);
        if (checksHost && !host.isEmpty() && !isOurs(host) && (isLoopback || !fromProgram)) {
            throw new HttpError(
                    403,
                    "this server checks no credentials, so it does not answer to the name "
                            + InvalidValueException.printable(host)
                            + "; if that name is yours, add it to --allowed-hosts");
        }
    }

    private boolean isOurs(String authority) {
        try {
            String host = Ascii.toLowerCase(CharMatcher.is('.')
                    .trimTrailingFrom(HostAndPort.fromString(authority).getHost()));
            return hosts.contains(host) || InetAddresses.isInetAddress(host) || (!isLoopback && isPrivate(host));
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /** Such as a Compose service's name, or a Kubernetes Service's. */
    private static boolean isPrivate(String host) {
        return !host.contains(".") || PRIVATE_ENDINGS.stream().anyMatch(host::endsWith);
    }
}
