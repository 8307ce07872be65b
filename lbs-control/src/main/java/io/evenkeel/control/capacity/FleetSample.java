package io.evenkeel.control.capacity;

import io.evenkeel.api.Address;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import java.util.List;
import java.util.Set;

/**
 * A fleet after one round.
 *
 * @param shards the parts of the fleet that cannot take over one another's traffic
 * @param peers the rows of each group within which weights share out the traffic
 * @param weights by row, the log of the weight under which the load was measured
 * @param sick those that fail, stall or are suspect
 * @param failing whether many requests fail even at the better endpoints
 * @param levelled whether weights follow load, so that they would be adjusted on the way to a higher one
 */
@SuppressWarnings("ArrayRecordComponent")
public record FleetSample(
        ServiceConfig config,
        List<Member> rotation,
        List<Pool> shards,
        List<int[]> peers,
        double[] weights,
        Set<Address> sick,
        boolean failing,
        boolean levelled) {}
