/**
 * Puts Evenkeel and Envoy's own round robin through the same faults and deploy, each with Gunicorn and Node servers of its
 * own that burn real CPU. Nothing that is judged comes from Evenkeel: CPU is the kernel's count, shares are Envoy's, and
 * failures are the load generator's.
 */
@NullMarked
package io.evenkeel.lab.realservers;

import org.jspecify.annotations.NullMarked;
