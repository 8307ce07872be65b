/**
 * The library for users' processes. Servers report their load with {@code report}; clients find and choose endpoints
 * with {@code resolve} and {@code pick}. This package holds the way to the control plane, which both sides need.
 */
@NullMarked
package io.evenkeel.client;

import org.jspecify.annotations.NullMarked;
