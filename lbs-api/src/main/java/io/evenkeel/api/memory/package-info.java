/**
 * Divides the heap, so that a refusal comes before memory ends. Whatever grows with outside demand is counted against a
 * {@link io.evenkeel.api.memory.MemoryBudget} before it is allocated. The counts are estimates and not measurements: the same
 * input always gets the same answer, whatever the collector is doing.
 */
@NullMarked
package io.evenkeel.api.memory;

import org.jspecify.annotations.NullMarked;
