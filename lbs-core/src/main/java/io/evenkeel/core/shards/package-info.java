/**
 * Tells a service's owner which of its shards clients ask for, whichever worker they talk to. Each worker's
 * {@link io.evenkeel.core.shards.ShardRecorder} keeps one value in the routing DB, and each one's
 * {@link io.evenkeel.core.shards.ShardIndex} joins them all.
 */
@NullMarked
package io.evenkeel.core.shards;

import org.jspecify.annotations.NullMarked;
