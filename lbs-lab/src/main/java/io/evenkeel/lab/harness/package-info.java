/**
 * Runs the built product beside real clients and backends, all on loopback. Everything is started in a {@link
 * io.evenkeel.lab.harness.Lab}, which keeps the logs and ends it all when it closes.
 */
@NullMarked
package io.evenkeel.lab.harness;

import org.jspecify.annotations.NullMarked;
