/**
 * Gives each side of a split its share of the traffic. A side gets less if it is too small for that or if it fails, and the sides
 * are compared for operators. Within a side, weights are the law's as usual.
 */
@NullMarked
package io.evenkeel.control.split;

import org.jspecify.annotations.NullMarked;
