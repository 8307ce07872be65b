/**
 * What a pod's metadata does not say: its node, its addresses and its CPU. Discovery watches only metadata, so these are read
 * when they are needed, and only for the pods of a worker's own services.
 */
@NullMarked
package io.evenkeel.sources.pods;

import org.jspecify.annotations.NullMarked;
