/**
 * The fifth stage: it turns signals into weights. {@link io.evenkeel.control.law.Pid} is the default law, and {@code
 * Controller} its formula. Three rules surround that formula: level for the peak ({@code Demand}), never reward a fall in
 * load ({@code Ceiling}), and start a newcomer from what is known ({@code HostMemory}).
 */
@NullMarked
package io.evenkeel.control.law;

import org.jspecify.annotations.NullMarked;
