/**
 * Finds endpoints in a Kubernetes cluster, and the Services that opt in by annotation. Informers feed small copies of
 * Services, EndpointSlices and pod metadata to one thread, which owns all state and calls all listeners. While those
 * copies may be stale nothing is said, so the last list stands.
 */
@NullMarked
package io.evenkeel.sources.kubernetes;

import org.jspecify.annotations.NullMarked;
