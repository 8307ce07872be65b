/**
 * The last stage: it makes routing tables of weights, decides which are worth writing, and estimates how far clients have
 * come to use them.
 */
@NullMarked
package io.evenkeel.control.publish;

import org.jspecify.annotations.NullMarked;
