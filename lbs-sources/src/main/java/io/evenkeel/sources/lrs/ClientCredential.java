package io.evenkeel.sources.lrs;

import java.util.function.Predicate;

/**
 * Who a client has shown itself to be.
 *
 * @param name empty where callers are not told apart
 * @param mayReport whether its load reports count, for a service's name
 */
public record ClientCredential(String name, Predicate<String> mayReport) {}
