package io.evenkeel.db.config;

import io.evenkeel.api.ServiceConfig;
import java.util.Map;
import java.util.Set;

/**
 * News of services' effective settings.
 *
 * @param put the services whose settings are new, or differ from those last delivered
 * @param removed the services that are back on the defaults
 * @param unreadable services that have settings, of which none could be read yet. Do not run them on the defaults: each
 *     will turn up in {@code put} or {@code removed}.
 */
public record ConfigChanges(Map<String, ServiceConfig> put, Set<String> removed, Set<String> unreadable) {}
