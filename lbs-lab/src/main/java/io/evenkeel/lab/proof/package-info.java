/**
 * Compares ways of balancing through real Envoys. Each contender has a fleet of its own, and all get the same requests at
 * the same moments, so luck and the host's hiccups fall on all alike. One event loop runs the load and every backend.
 */
@NullMarked
package io.evenkeel.lab.proof;

import org.jspecify.annotations.NullMarked;
