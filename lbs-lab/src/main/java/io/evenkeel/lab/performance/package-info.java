/**
 * The benchmarks of speed and memory, and the soak. The load comes from the benchmark's own process, and each server that
 * is measured has another. docs/reference/performance.md has the method and the figures.
 */
@NullMarked
package io.evenkeel.lab.performance;

import org.jspecify.annotations.NullMarked;
