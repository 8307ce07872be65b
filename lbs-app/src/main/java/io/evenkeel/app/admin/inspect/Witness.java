package io.evenkeel.app.admin.inspect;

import io.evenkeel.core.worker.Worker;
import io.evenkeel.core.xds.Census;
import java.util.function.BooleanSupplier;

/**
 * The parts of a worker that answer a {@link Question}.
 *
 * @param hasPredecessor whether the process that it replaced is still draining, with clients that nobody can ask about
 */
public record Witness(Worker worker, Census clients, BooleanSupplier hasPredecessor) {}
