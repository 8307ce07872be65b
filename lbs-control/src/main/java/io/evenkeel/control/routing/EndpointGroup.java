package io.evenkeel.control.routing;

import io.evenkeel.api.Endpoint;
import java.util.Arrays;
import java.util.List;

/**
 * Endpoints that a client treats alike: a datacenter's, or those of its own that are in or outside its zone.
 *
 * @param endpoints never empty
 * @param zone the client's, unless the reach is {@code ALL}
 */
record EndpointGroup(String datacenter, Reach reach, String zone, List<Endpoint> endpoints) {
    enum Reach {
        ALL,
        NEAR,
        FAR;

        boolean covers(String zone, Endpoint endpoint) {
            return this == ALL || endpoint.zone().equals(zone) == (this == NEAR);
        }
    }

    boolean has(String itsDatacenter, Endpoint endpoint) {
        return itsDatacenter.equals(datacenter) && reach.covers(zone, endpoint);
    }

    /**
     * Divides a subset's entries by the groups' claims, with Sainte-Laguë's method, under which one more endpoint moves one
     * entry at most. Every group gets one, even if that makes the subset larger.
     */
    static int[] apportion(int entries, List<EndpointGroup> groups, double[] claims) {
        int[] sizes = new int[groups.size()];
        Arrays.fill(sizes, 1);
        for (int left = entries - sizes.length; left > 0; left--) {
            int next = -1;
            for (int i = 0; i < sizes.length; i++) {
                if (sizes[i] < groups.get(i).endpoints().size()
                        && (next < 0 || claims[i] / (sizes[i] + 0.5) > claims[next] / (sizes[next] + 0.5))) {
                    next = i;
                }
            }
            if (next < 0) {
                break;
            }
            sizes[next]++;
        }
        return sizes;
    }
}
