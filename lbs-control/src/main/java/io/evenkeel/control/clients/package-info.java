/**
 * Takes traffic away from endpoints that fail their callers or leave them waiting, going by what the callers report. It needs no
 * word from the endpoint, and so works when that has hung. It never gives an endpoint more than its strategy does.
 */
@NullMarked
package io.evenkeel.control.clients;

import org.jspecify.annotations.NullMarked;
