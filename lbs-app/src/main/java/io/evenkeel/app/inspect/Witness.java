package io.evenkeel.app.inspect;

import io.evenkeel.core.worker.Worker;
import io.evenkeel.core.xds.Census;

/** The parts of a worker that answer a {@link Question}. */
public record Witness(Worker worker, Census clients) {}
