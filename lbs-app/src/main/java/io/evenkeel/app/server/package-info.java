/**
 * The one place where a server's parts are wired together. {@link io.evenkeel.app.server.ServerProcess} gives the
 * order of starting and stopping, each {@code *Role} wires one role, and the {@code *Options} are their flags. {@code
 * serve} is the same parts as {@code proxy}, {@code worker} and {@code aggregator}, in one process.
 */
@NullMarked
package io.evenkeel.app.server;

import org.jspecify.annotations.NullMarked;
