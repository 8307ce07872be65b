/**
 * The endpoints that a service file lists. Host names are kept resolved, and one that cannot be keeps its last addresses.
 */
@NullMarked
package io.evenkeel.sources.lists;

import org.jspecify.annotations.NullMarked;
