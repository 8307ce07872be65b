/**
 * Decides how much of a datacenter's traffic goes to others, from its load and theirs. Each datacenter decides for its own
 * clients alone, and they need not agree on anything.
 */
@NullMarked
package io.evenkeel.control.overflow;

import org.jspecify.annotations.NullMarked;
