package io.evenkeel.transport.listen;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.transport.http.HttpError;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;

/**
 * Keeps other sites' pages out. A browser lets any page post to any address, loopback included, but always says which
 * page it was. Programs send no Origin, and are not affected.
 */
final class OriginCheck {
    private OriginCheck() {}

    /** {@code trustsLoopback}: being on this machine is all that a caller needs. */
    static void requireOwnPage(HttpHeaders headers, boolean trustsLoopback) {
        String origin = headers.get(HttpHeaderNames.ORIGIN);
        if (origin == null) {
            return;
        }
        String host = headers.get(HttpHeaderNames.HOST, "");
        boolean same = origin.equalsIgnoreCase("http://" + host) || origin.equalsIgnoreCase("https://" + host);
        // A page can point its own name at 127.0.0.1, and so be of the same origin as a local server.
        if (!same || (trustsLoopback && !isLocalName(host))) {
            throw new HttpError(
                    403, "a page from " + InvalidValueException.printable(origin) + " may not call this server");
        }
    }

    private static boolean isLocalName(String authority) {
        try {
            String host = HostAndPort.fromString(authority).getHost();
            return host.equalsIgnoreCase("localhost") || InetAddresses.isInetAddress(host);
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
