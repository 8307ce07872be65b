/**
 * A real kube-apiserver for tests and for the benchmark of Kubernetes discovery. It has no kubelet. An
 * experiment either starts Kubernetes' controllers, or writes the EndpointSlices that they would.
 */
@NullMarked
package io.evenkeel.lab.kubernetes;

import org.jspecify.annotations.NullMarked;
