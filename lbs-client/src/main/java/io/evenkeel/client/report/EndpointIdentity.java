package io.evenkeel.client.report;

import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Map;

/** Who is reporting. {@code hostname} and {@code zone} may be empty. */
public record EndpointIdentity(
        String service, Address address, String hostname, String zone, Map<String, String> labels) {
    public EndpointIdentity {
        Names.requireName("service", service);
        Names.requireText("hostname", hostname);
        Names.requireText("zone", zone);
        labels = Names.requireLabels("labels", labels);
    }

    public EndpointIdentity(String service, Address address, String hostname, String zone) {
        this(service, address, hostname, zone, Map.of());
    }

    /** The endpoint's address. A host name is looked up once, here. */
    public static Address resolve(String field, HostPort address) {
        try {
            return Address.of(InetAddress.getByName(address.host()), address.port());
        } catch (UnknownHostException e) {
            throw new InvalidValueException(field, address, "an IP address, or a host name that resolves");
        } catch (InvalidValueException e) {
            throw new InvalidValueException(field, address, e.expected());
        }
    }

    /** This machine's name, or nothing if it has none that resolves. */
    public static String localHostname() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return "";
        }
    }

    @Override
    public String toString() {
        return service + " at " + address;
    }
}
