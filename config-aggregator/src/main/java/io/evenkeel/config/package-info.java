/**
 * The config aggregator: it watches a folder of service files and keeps the stored configuration in step with it. Several may run
 * for one source, and the routing DB picks the one that writes.
 */
@NullMarked
package io.evenkeel.config;

import org.jspecify.annotations.NullMarked;
