/**
 * Two grpc-java load balancers that obey endpoint weights. They use gRPC's public API alone, and read the weights from
 * the attributes in {@link io.evenkeel.client.pick.Pickers}, which any name resolver may set.
 */
@NullMarked
package io.evenkeel.client.pick;

import org.jspecify.annotations.NullMarked;
