/** Holds the estimate of capacity against model fleets, whose truth is found by loading them. */
@NullMarked
package io.evenkeel.lab.capacity;

import org.jspecify.annotations.NullMarked;
