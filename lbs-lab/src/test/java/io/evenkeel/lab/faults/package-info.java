/** Breaks a datacenter of real processes while traffic flows. A {@code Schedule} says what breaks, a {@code Trial} carries it out, and the {@code Ledger}, the {@code Roamer} and the {@code Fleet} are the witnesses. */
@NullMarked
package io.evenkeel.lab.faults;

import org.jspecify.annotations.NullMarked;
