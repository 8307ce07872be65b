package io.evenkeel.core.xds;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One open stream, as an operator wants to see it. The texts are the client's own, cut to a printable length. */
public record ClientStatus(String node, String zone, String agent, String peer, boolean delta, List<Holding> holdings) {
    /**
     * The client's standing for one type of resource.
     *
     * @param version the last that it accepted
     * @param pending whether it has yet to answer a response
     * @param refusal its reason, if it refused the last response
     */
    public record Holding(
            ResourceType type,
            boolean wildcard,
            List<String> names,
            @Nullable String version,
            boolean pending,
            @Nullable String refusal) {}
}
