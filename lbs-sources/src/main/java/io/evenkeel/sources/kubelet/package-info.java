/**
 * Measures the CPU of pods, from their nodes' kubelets, or failing that from the metrics API. One thread owns all state and calls
 * all listeners. Reads block on other threads, and hand their results to it.
 */
@NullMarked
package io.evenkeel.sources.kubelet;

import org.jspecify.annotations.NullMarked;
