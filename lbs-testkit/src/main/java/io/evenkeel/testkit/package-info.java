/**
 * Real store servers that a test can kill, pause and cut off, and certificates for them. It uses no other module, so
 * any may depend on it in test scope. Everything listens on the loopback address.
 */
@NullMarked
package io.evenkeel.testkit;

import org.jspecify.annotations.NullMarked;
