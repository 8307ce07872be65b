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
    private static final int NO_TIME = -1;

    private final Address address;

    // Roster, with its Liveness
    final Cadence reports;
    final Cadence loads;
    final Reading reading = new Reading();

    @Nullable
    Listed listing;

    String hostname = "";
    String zone = "";
    Map<String, String> labels = Map.of();

    /** The reporter's own time of its last report, in parts so that no object of the report is kept. */
    private long reporterSeconds;

    private int reporterNanos = NO_TIME;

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
        reports = new Cadence(now);
        loads = new Cadence(now);
        heardAt = now;
        rampedAt = now;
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

    @Nullable
    Instant reporterTime() {
        return reporterNanos == NO_TIME ? null : Instant.ofEpochSecond(reporterSeconds, reporterNanos);
    }

    void setReporterTime(@Nullable Instant time) {
        reporterSeconds = time == null ? 0 : time.getEpochSecond();
        reporterNanos = time == null ? NO_TIME : time.getNano();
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
        return reading.load();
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

    void carry(Checkpoint checkpoint) {
        reports.carry(checkpoint);
        loads.carry(checkpoint);
        reading.carry(checkpoint);
        listing = checkpoint.listing(address, listing);
        inherited = checkpoint.row(address, inherited);
        shown = checkpoint.row(address, shown);
        hostname = checkpoint.text(hostname);
        zone = checkpoint.text(zone);
        labels = checkpoint.labels(labels);
        setReporterTime(checkpoint.instant(reporterTime()));
        heardAt = checkpoint.time(heardAt);
        rampedAt = checkpoint.time(rampedAt);
        ramp = checkpoint.number(ramp);
        saidDraining = checkpoint.flag(saidDraining);
        inRotation = checkpoint.flag(inRotation);
        silent = checkpoint.flag(silent);
        awaited = checkpoint.flag(awaited);
        slot = checkpoint.number(slot);
        offered = checkpoint.number(offered);
        applied = checkpoint.number(applied);
    }
}
