/**
 * The long-running commands, and the one place where roles are wired together. {@code serve} is the same parts as {@code proxy},
 * {@code worker} and {@code aggregator}, in one process.
 */
@NullMarked
package io.evenkeel.app.server;

import org.jspecify.annotations.NullMarked;
