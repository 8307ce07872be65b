/**
 * The sockets: one HTTP listener and the gRPC ones, each with TLS, authentication and limits applied before any handler
 * runs.
 */
@NullMarked
package io.evenkeel.transport.listen;

import org.jspecify.annotations.NullMarked;
