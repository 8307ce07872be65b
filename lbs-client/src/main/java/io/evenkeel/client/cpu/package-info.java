/**
 * Reads CPU time and CPU limits from Linux's {@code /proc} and cgroup file systems. Limits are read again each time,
 * since a container can be resized while it runs.
 */
@NullMarked
package io.evenkeel.client.cpu;

import org.jspecify.annotations.NullMarked;
