package io.evenkeel.db.config;

import io.evenkeel.api.ServiceConfig;
import java.time.Instant;

/**
 * A service's settings at one time.
 *
 * @param number counts this service's changes, from 1
 * @param source the source that made the change, or the operator
 * @param cause the file's path, or what the operator did
 */
public record Revision(long number, Instant time, String source, String cause, ServiceConfig config) {}
