package io.evenkeel.control.signals;

import java.util.List;

/**
 * A round's signals.
 *
 * @param signals in the order of the rotation
 * @param baselines in the order of the pools; so is {@code quiet}
 * @param quiet whether a pool has too little traffic for its load to say anything of its machines
 */
public record RoundSignals(List<Signal> signals, List<Baseline> baselines, List<Boolean> quiet) {}
