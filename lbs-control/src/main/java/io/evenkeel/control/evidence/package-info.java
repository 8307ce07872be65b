/**
 * The first stage: what has been measured of one endpoint. Measurements go in as they arrive, from any number of
 * origins, and each round takes one {@link io.evenkeel.control.evidence.Reading} out.
 */
@NullMarked
package io.evenkeel.control.evidence;

import org.jspecify.annotations.NullMarked;
