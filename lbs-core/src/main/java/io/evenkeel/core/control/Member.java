package io.evenkeel.core.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that is known of one endpoint. Each group of fields has one writer, which is named above it. */
final class Member implements Observation {
    private static final double COLD = 0.1;

    private final Address address;

    // Roster, with its Liveness
    final Cadence reports = new Cadence();
    final Cadence loads = new Cadence();
    final Reading reading = new Reading();

    @Nullable
    Listed listing;

    String hostname = "";
    String zone = "";
    Map<String, String> labels = Map.of();

    @Nullable
    Instant reporterTime;

    long heardAt;
    long rampedAt;
    double ramp;
    boolean saidDraining;
    boolean inRotation;
    boolean silent;

    /** Whether the next round waits for its report. */
    boolean awaited;

    /** Its row in the previous owner's table, until it first leaves rotation. */
    @Nullable
    Endpoint inherited;

    // Blend
    /** Its place in the arrays of weights, or -1 if it has none. */
    int slot = -1;

    // Publisher
    /** Its row in the published table. */
    @Nullable
    Endpoint shown;

    /** The log of the published weight over the mean, and of the one that clients are thought to be using. */
    double offered;

    double applied;

    Member(Address address, long now) {
        this.address = address;
        this.heardAt = now;
    }

    Endpoint.State state() {
        if (!inRotation) {
            return Endpoint.State.DRAINING;
        }
        if (silent) {
            return Endpoint.State.SILENT;
        }
        return isWarm() ? Endpoint.State.ACTIVE : Endpoint.State.WARMING;
    }

    boolean isWarm() {
        return ramp >= 1;
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public String zone() {
        return zone;
    }

    @Override
    public Map<String, String> labels() {
        return labels;
    }

    @Override
    public double staticWeight() {
        return listing == null ? 1 : listing.weight();
    }

    @Override
    public Load load() {
        return reading.load;
    }

    @Override
    public boolean isMeasured() {
        return !silent && !Double.isNaN(reading.level);
    }

    @Override
    public boolean isFresh() {
        return reading.fresh && isMeasured();
    }

    @Override
    public double warmth() {
        return isWarm() ? 1 : COLD + (1 - COLD) * ramp;
    }
}
