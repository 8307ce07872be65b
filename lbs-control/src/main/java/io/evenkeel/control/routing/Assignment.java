package io.evenkeel.control.routing;

import io.evenkeel.api.Endpoint;
import java.util.List;

/**
 * What one class of clients is sent.
 *
 * @param priorities the first takes the traffic, and each later one stands in when those before it are dead. None is
 *     empty, no address comes twice in all, and the weights of each add up to a positive {@code int}.
 */
public record Assignment(List<List<Target>> priorities) {
    /** An endpoint, and its weight for these clients, which is at least 1. */
    public record Target(Endpoint endpoint, String datacenter, int weight) {}
}
