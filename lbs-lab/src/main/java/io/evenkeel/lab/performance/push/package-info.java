/**
 * Races Evenkeel's xDS server against java-control-plane and go-control-plane. Each is a process that holds the same
 * assignments, is told on its standard input which of them change, and pushes them to the same clients.
 */
@NullMarked
package io.evenkeel.lab.performance.push;

import org.jspecify.annotations.NullMarked;
