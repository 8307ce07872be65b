/**
 * The cost of the control loop by itself. Balancers run on a virtual clock against model endpoints, with no store, no
 * network and no threads.
 */
@NullMarked
package io.evenkeel.lab.control;

import org.jspecify.annotations.NullMarked;
