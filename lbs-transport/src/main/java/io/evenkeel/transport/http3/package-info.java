/**
 * Serves {@code --http} over QUIC, with Netty's codecs; start at {@link io.evenkeel.transport.http3.Http3Listener}.
 * A QUIC connection lives in a process and not in the kernel, so it cannot move with its socket in a takeover. Instead its
 * ID names the process that holds it, and {@code PacketRouter} forwards its packets there until it has ended.
 *
 * <p>All state here belongs to the socket's one thread, unless it says otherwise.
 */
@NullMarked
package io.evenkeel.transport.http3;

import org.jspecify.annotations.NullMarked;
