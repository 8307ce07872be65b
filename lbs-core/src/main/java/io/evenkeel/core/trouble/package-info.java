/**
 * Follows troubles over time, and keeps the event logs of each service and of the datacenter. It is all for operators: nothing
 * here decides a weight, and no round or push waits for it.
 */
@NullMarked
package io.evenkeel.core.trouble;

import org.jspecify.annotations.NullMarked;
