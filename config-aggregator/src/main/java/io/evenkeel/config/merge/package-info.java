/**
 * Merges one source's files into the stored configuration. {@link io.evenkeel.config.merge.Merge} holds every rule (last good,
 * ownership, tombstones, holds) as a pure function, which the aggregator and {@code config push} both apply.
 */
@NullMarked
package io.evenkeel.config.merge;

import org.jspecify.annotations.NullMarked;
