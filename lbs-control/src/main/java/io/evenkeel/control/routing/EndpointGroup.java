package io.evenkeel.control.routing;

import io.evenkeel.api.Endpoint;
import java.util.Arrays;
import java.util.List;

/**
 * Endpoints that a client treats alike: a pool's, or those of them that are in or outside its zone.
 *
 * @param endpoints never empty
 * @param zone the client's, unless the reach is {@code ALL}
 */
record EndpointGroup(RoutedPool pool, Reach reach, String zone, List<Endpoint> endpoints) {
    enum Reach {
        ALL,
        NEAR,
        FAR;

        boolean covers(String clientZone, String endpointZone) {
            return this == ALL || endpointZone.equals(clientZone) == (this == NEAR);
        }
    }

    boolean covers(String endpointZone) {
        return reach.covers(zone, endpointZone);
    }

    /**
     * Divides a subset's entries by the groups' claims, with Sainte-Laguë's method, under which one more endpoint moves one
     * entry at most. Every group gets {@code least}, or all that it has, even if that makes the subset larger.
     */
    static int[] apportion(int entries, int least, List<EndpointGroup> groups, double[] claims) {
        int[] sizes = new int[groups.size()];
        Arrays.setAll(sizes, i -> Math.min(least, groups.get(i).endpoints().size()));
        for (int left = entries - Arrays.stream(sizes).sum(); left > 0; left--) {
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
