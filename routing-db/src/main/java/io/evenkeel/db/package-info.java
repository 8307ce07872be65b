/**
 * The routing DB as the roles use it: folders of typed values, and groups whose members share out ownership. All of it
 * is written once, on the small interface of {@code io.evenkeel.db.store}. Start at {@link io.evenkeel.db.RoutingDb}.
 */
@NullMarked
package io.evenkeel.db;

import org.jspecify.annotations.NullMarked;
