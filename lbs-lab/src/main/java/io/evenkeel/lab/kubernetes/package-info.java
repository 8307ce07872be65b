/**
 * A real kube-apiserver for tests and for the benchmark of Kubernetes discovery. It has no controllers and no kubelet,
 * so the experiment writes the EndpointSlices that they would.
 */
@NullMarked
package io.evenkeel.lab.kubernetes;

import org.jspecify.annotations.NullMarked;
