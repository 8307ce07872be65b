/**
 * The third stage: which members are compared with each other. Weights move load only among endpoints that a caller can
 * choose between, so every later stage works within one {@link io.evenkeel.control.pools.Pool} at a time.
 */
@NullMarked
package io.evenkeel.control.pools;

import org.jspecify.annotations.NullMarked;
