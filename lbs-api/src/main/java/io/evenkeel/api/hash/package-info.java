/**
 * Which endpoint a key belongs to, worked out exactly as Envoy and gRPC do. The client library picks by it, and an owner counts
 * the keys that a new routing table moves.
 */
@NullMarked
package io.evenkeel.api.hash;

import org.jspecify.annotations.NullMarked;
