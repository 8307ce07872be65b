/**
 * Calls the built product as callers with and without credentials would. One secured datacenter serves the tests of TLS
 * and rights, and the shared open server those of limits and browsers.
 */
@NullMarked
package io.evenkeel.lab.access;

import org.jspecify.annotations.NullMarked;
