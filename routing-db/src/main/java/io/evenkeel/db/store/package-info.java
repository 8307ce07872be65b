/**
 * What Evenkeel needs of a coordination store, and how to reach one. It knows keys and bytes, and nothing of what they
 * mean.
 */
@NullMarked
package io.evenkeel.db.store;

import org.jspecify.annotations.NullMarked;
