/**
 * The stored configuration as the routing DB holds it: one value for each service, and its earlier revisions beside it. Workers
 * read it from here; the rules for changing it are the config aggregator's.
 */
@NullMarked
package io.evenkeel.db.config;

import org.jspecify.annotations.NullMarked;
