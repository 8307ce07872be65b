/** Chooses the laws that a service's file names, users' own among them, and blends their weights. */
@NullMarked
package io.evenkeel.control.strategy;

import org.jspecify.annotations.NullMarked;
