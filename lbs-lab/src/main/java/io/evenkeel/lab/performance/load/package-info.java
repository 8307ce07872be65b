/**
 * Load generators: xDS clients and reporting endpoints by the ten thousand. They share the machine with the server under
 * test, so they are written to be cheap. The tests with real clients are elsewhere.
 */
@NullMarked
package io.evenkeel.lab.performance.load;

import org.jspecify.annotations.NullMarked;
