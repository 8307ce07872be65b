/**
 * Hands a process's sockets and services to its successor over a Unix socket; start at {@link
 * io.evenkeel.transport.takeover.ProcessTakeover}. {@code takeover.proto} gives the conversation. {@code Predecessor}
 * is the new process's side of it, and {@code TakeoverListener} the old one's.
 */
@NullMarked
package io.evenkeel.transport.takeover;

import org.jspecify.annotations.NullMarked;
