/**
 * Decides whether a worker watches Kubernetes, and which cluster. Without a flag that is the cluster of the pod it runs
 * in, and otherwise none.
 */
@NullMarked
package io.evenkeel.app.kubernetes;

import org.jspecify.annotations.NullMarked;
