/**
 * Gives each service's estimate of its capacity a store, metrics and readers. What is stored changes no weight, so it is written
 * seldom, apart from the routing table, and may be lost.
 */
@NullMarked
package io.evenkeel.core.capacity;

import org.jspecify.annotations.NullMarked;
