/**
 * Both ends of the gRPC service {@code WorkerStatus}, which asks a worker what only it knows: the soft state of the services
 * that it owns, and its clients. So every worker and proxy can show the whole datacenter. No report or routing table takes
 * this path.
 */
@NullMarked
package io.evenkeel.core.status;

import org.jspecify.annotations.NullMarked;
