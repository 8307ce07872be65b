/**
 * Reaches an API server as {@code kubectl} would, from a kubeconfig or a pod's service account. fabric8 has the model of the
 * file, but its own reading ignores some fields and runs credential plugins through a shell, so this package follows them.
 * No message here quotes a value, since many are secrets.
 */
@NullMarked
package io.evenkeel.sources.kubernetes.access;

import org.jspecify.annotations.NullMarked;
