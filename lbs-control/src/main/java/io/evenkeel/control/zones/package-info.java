/**
 * Zone affinity. A zone is a pool whose share of the traffic can be steered, by spill; this stage sets that share. It runs
 * between the signals and the law, and passes on signals that no longer show how many clients a zone has.
 */
@NullMarked
package io.evenkeel.control.zones;

import org.jspecify.annotations.NullMarked;
