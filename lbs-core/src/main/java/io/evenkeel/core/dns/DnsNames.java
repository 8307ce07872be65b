package io.evenkeel.core.dns;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.xbill.DNS.Name;

/** How services and endpoints are named in DNS. Proxies hold these names across releases, so they must never change. */
public final class DnsNames {
    /** What stands before a service's {@link #domain} in the name of its SRV records. */
    public static final String SRV_PREFIX = "_http._tcp.";

    /** A message holds this many SRV records of the longest names, beside the longest question. */
    public static final int MAX_ENDPOINTS = 1000;

    static final Name ZONE = Name.fromConstantString("evenkeel.");

    private static final String SUFFIX = ".evenkeel";
    private static final int MAX_LABEL = 63;
    private static final int MAX_SERVICE = 253 - SRV_PREFIX.length() - SUFFIX.length();

    /** In hexadecimal, a thousand IPv6 targets would not fit. */
    private static final BaseEncoding IPV6 =
            BaseEncoding.base32Hex().lowerCase().omitPadding();

    private static final Pattern TARGET = Pattern.compile("(?:((?:\\d{1,3}-){3}\\d{1,3})|([0-9a-v]{26}))-\\d{1,5}");

    private DnsNames() {}

    /** The name that means this service and no other, such as {@code checkout.evenkeel}. */
    public static String domain(String service) {
        return labels(service) + SUFFIX;
    }

    /**
     * DNS ignores case, has no empty label and no long one, and our names may have all three. Such a name is given as a
     * digest, behind a {@code _}, with which no service's name starts.
     */
    static String labels(String service) {
        boolean plain = service.length() <= MAX_SERVICE
                && service.equals(Ascii.toLowerCase(service))
                && Splitter.on('.')
                        .splitToStream(service)
                        .allMatch(label -> !label.isEmpty() && label.length() <= MAX_LABEL);
        return plain
                ? service
                : "_" + Hashing.sha256().hashString(service, UTF_8).toString().substring(0, 32);
    }

    /**
     * Spells the address, as in {@code 10-0-0-1-8080.evenkeel.}, so any worker can resolve it at any time. It has the port
     * too, because HAProxy gives an address record to only one of the servers that share its name.
     */
    static Name target(Address endpoint) {
        InetAddress ip = InetAddresses.forString(endpoint.ip());
        String host = ip instanceof Inet4Address ? ip.getHostAddress().replace('.', '-') : IPV6.encode(ip.getAddress());
        return Name.fromConstantString(host + "-" + endpoint.port() + SUFFIX + ".");
    }

    /** The reverse of {@link #target}, from the name without its zone. */
    static Optional<InetAddress> ipOf(String label) {
        Matcher target = TARGET.matcher(Ascii.toLowerCase(label));
        if (!target.matches()) {
            return Optional.empty();
        }
        try {
            return Optional.of(
                    target.group(1) != null
                            ? InetAddresses.forString(target.group(1).replace('-', '.'))
                            : InetAddress.getByAddress(IPV6.decode(target.group(2))));
        } catch (IllegalArgumentException | UnknownHostException e) {
            return Optional.empty();
        }
    }
}
