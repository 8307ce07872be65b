/** Restarts roles under a load of reports, and counts what is refused or lost. The benchmark sets takeover beside its alternatives. */
@NullMarked
package io.evenkeel.lab.takeover;

import org.jspecify.annotations.NullMarked;
