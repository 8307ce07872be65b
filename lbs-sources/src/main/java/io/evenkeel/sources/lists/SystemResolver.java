package io.evenkeel.sources.lists;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/** Resolves names as every other program on the machine does. */
public final class SystemResolver implements FixedLists.HostResolver {
    /**
     * The JDK tells a name that does not exist from a resolver that does not answer only by the C library's words. These are
     * glibc's and musl's. Any others count as an outage, which removes nothing.
     */
    private static final List<String> DENIALS = List.of(
            "Name or service not known",
            "No address associated with hostname",
            "Name does not resolve",
            "Name has no usable address");

    @Override
    public List<InetAddress> resolve(String host) throws UnknownHostException {
        try {
            return List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException e) {
            if (DENIALS.stream().anyMatch(String.valueOf(e.getMessage())::endsWith)) {
                return List.of();
            }
            throw e;
        }
    }
}
