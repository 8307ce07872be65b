/**
 * How an operator's command reaches the HTTP API. That is over the network, or with {@code --store} by running the
 * same routes in the command's own process.
 */
@NullMarked
package io.evenkeel.app.cli.remote;

import org.jspecify.annotations.NullMarked;
