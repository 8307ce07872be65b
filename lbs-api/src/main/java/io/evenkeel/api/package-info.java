/**
 * The vocabulary that every role shares: reports, routing tables and service settings. Each type checks itself when it
 * is built, so code that holds one need not check it again.
 */
@NullMarked
package io.evenkeel.api;

import org.jspecify.annotations.NullMarked;
