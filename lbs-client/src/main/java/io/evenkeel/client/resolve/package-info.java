/**
 * Finds a service's endpoints, weights and settings for a gRPC channel. grpc-java's own xDS client hides endpoint weights
 * from a load balancer, so this is a small one of our own; start at {@link io.evenkeel.client.resolve.ControlPlane}.
 */
@NullMarked
package io.evenkeel.client.resolve;

import org.jspecify.annotations.NullMarked;
