package io.evenkeel.core.status;

import com.google.common.collect.Comparators;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.Followers;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Following;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells an owner which of its services have clients. Those may be connected to any worker. */
public record FollowerPoll(StatusClient workers) {
    /** Blocks for a bounded time. No service counts as unfollowed unless every worker has answered. */
    public Map<String, Following> ask(Set<String> services) {
        List<GroupMember> asked = workers.view().members();
        Map<GroupMember, Followers> answers = workers.askAll(
                asked,
                StatusMethod.FOLLOWERS,
                FollowersQuery.newBuilder().addAllServices(services).build());
        Following least = asked.isEmpty() || answers.size() < asked.size() ? Following.NOT_KNOWN : Following.NOBODY;
        Map<String, Following> all = new HashMap<>();
        services.forEach(service -> all.put(service, least));
        answers.values()
                .forEach(answer ->
                        answer.getServicesMap().forEach((service, here) -> all.merge(service, here, Comparators::max)));
        return all;
    }
}
