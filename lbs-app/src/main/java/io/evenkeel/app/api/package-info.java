/** The HTTP API's routes for reports, routing tables, clients, probes and metrics. */
@NullMarked
package io.evenkeel.app.api;

import org.jspecify.annotations.NullMarked;
