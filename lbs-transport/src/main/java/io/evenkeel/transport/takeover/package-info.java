/** Hands a process's sockets and services to its successor over a Unix socket. {@code takeover.proto} gives the conversation; {@link Predecessor} is the new process's side of it, and {@link TakeoverListener} the old one's. */
@NullMarked
package io.evenkeel.transport.takeover;

import org.jspecify.annotations.NullMarked;
