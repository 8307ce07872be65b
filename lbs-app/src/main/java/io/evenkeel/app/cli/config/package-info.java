/**
 * {@code check} and the {@code config} commands. They read files and print; the routes that they call are in {@code
 * admin.config}, and the rules themselves are the config aggregator's.
 */
@NullMarked
package io.evenkeel.app.cli.config;

import org.jspecify.annotations.NullMarked;
