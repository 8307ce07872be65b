package io.evenkeel.api;

import java.time.Duration;
import java.util.Optional;

/**
 * How to read a service's ORCA reports, which have no field for requests in flight or for a GPU.
 *
 * @param inflight the name of the metric that stands for that figure; so is {@code gpu}
 * @param inflightScale how many requests a value of 1 stands for, since gRPC keeps named metrics between 0 and 1
 */
public record OrcaSettings(Optional<String> inflight, double inflightScale, Optional<String> gpu) {
    public static final OrcaSettings DEFAULTS = new OrcaSettings(Optional.empty(), 1, Optional.empty());

    /** By default, gRPC servers report no more often than this, whatever they are asked for. */
    public static final Duration STOCK_PERIOD = Duration.ofSeconds(30);
}
