package io.evenkeel.core.dns;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.Assignment.Target;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.xbill.DNS.AAAARecord;
import org.xbill.DNS.ARecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.Record;
import org.xbill.DNS.SRVRecord;

/**
 * An assignment as DNS records.
 *
 * @param services the SRV records; none if the assignment is empty or too large
 * @param addresses of their targets, which saves HAProxy a question for each
 * @param endpoints how many the assignment has
 */
record SrvRecords(List<Record> services, List<Record> addresses, int endpoints) {
    static final int TTL_SECONDS = 1;

    /**
     * A target's address never changes. NGINX drops every endpoint whose address it fails to look up, so it should seldom
     * have to.
     */
    private static final int ADDRESS_TTL_SECONDS = 7 * 24 * 3600;

    /** HAProxy divides a weight by 256, so the greatest must be the greatest that DNS has. */
    private static final double MAX_WEIGHT = 65_535;

    /**
     * A standby has a later priority, for NGINX, and the weight 0, because HAProxy ignores priorities and would send it
     * traffic. A drained endpoint is left out, because NGINX takes the weight 0 for 1.
     */
    static SrvRecords of(Name name, Assignment assignment) {
        List<List<Target>> priorities = assignment.priorities();
        int endpoints = priorities.stream().mapToInt(List::size).sum();
        if (endpoints > DnsNames.MAX_ENDPOINTS) {
            return new SrvRecords(List.of(), List.of(), endpoints);
        }
        List<Record> services = new ArrayList<>();
        List<Record> addresses = new ArrayList<>();
        for (int priority = 0; priority < priorities.size(); priority++) {
            List<Target> targets = priorities.get(priority);
            double scale =
                    MAX_WEIGHT / targets.stream().mapToInt(Target::weight).max().orElseThrow();
            for (Target target : targets) {
                Address endpoint = target.endpoint().address();
                Name host = DnsNames.target(endpoint);
                int weight = priority > 0 ? 0 : (int) Math.max(1, Math.round(scale * target.weight()));
                services.add(new SRVRecord(name, DClass.IN, TTL_SECONDS, priority, weight, endpoint.port(), host));
                addresses.add(address(host, InetAddresses.forString(endpoint.ip())));
            }
        }
        return new SrvRecords(services, addresses, endpoints);
    }

    static Record address(Name host, InetAddress ip) {
        return ip instanceof Inet4Address
                ? new ARecord(host, DClass.IN, ADDRESS_TTL_SECONDS, ip)
                : new AAAARecord(host, DClass.IN, ADDRESS_TTL_SECONDS, ip);
    }

    boolean isTooLarge() {
        return services.size() < endpoints;
    }
}
