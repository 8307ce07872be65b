/**
 * The seams through which a worker learns of a service from outside: an {@link io.evenkeel.sources.EndpointSource} finds
 * its endpoints, and a {@link io.evenkeel.sources.LoadSource} measures their load. Each source is one package below this
 * one. The worker offers every service to every source, and a source ignores those whose settings do not ask for it.
 */
@NullMarked
package io.evenkeel.sources;

import org.jspecify.annotations.NullMarked;
