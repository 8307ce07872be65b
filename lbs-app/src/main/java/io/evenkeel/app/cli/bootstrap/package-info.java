/**
 * The files that point Envoy and gRPC clients at a control plane. Both are JSON, which Envoy also reads as YAML, and
 * every value from a user is encoded, never spliced in.
 */
@NullMarked
package io.evenkeel.app.cli.bootstrap;

import org.jspecify.annotations.NullMarked;
