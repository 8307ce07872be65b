/**
 * The write side. A worker runs the control loop of each service that it owns, and writes the resulting tables to the
 * routing DB under its fence. It keeps only soft state: the next owner carries on from the stored table.
 */
@NullMarked
package io.evenkeel.core.worker;

import org.jspecify.annotations.NullMarked;
