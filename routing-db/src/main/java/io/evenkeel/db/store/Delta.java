package io.evenkeel.db.store;

import java.util.Map;
import java.util.Set;

/**
 * Changes to a directory, by name. The clock is not among them.
 *
 * @param revision the directory's clock, or 0 if it has none. No change up to it is still to come; later ones may be
 *     included already.
 */
public record Delta(long revision, Map<String, Entry> put, Set<String> removed) {}
