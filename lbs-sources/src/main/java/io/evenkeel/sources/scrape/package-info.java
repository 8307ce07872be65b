/**
 * Takes load from the Prometheus pages of listed endpoints. Pages are parsed as they arrive, and one thread owns all other
 * state. {@code Recipes} has the metrics that are recognised without a query.
 */
@NullMarked
package io.evenkeel.sources.scrape;

import org.jspecify.annotations.NullMarked;
