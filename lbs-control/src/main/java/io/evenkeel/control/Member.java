package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Listed;
import io.evenkeel.api.Load;
import io.evenkeel.core.control.Observation;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who one endpoint is. Its figures are in its row of the {@link Ledger}. Each group of fields has one writer, named above it. */
final class Member implements Observation {
    static final int NO_ROW = -1;
    private static final int NO_TIME = -1;

    private final Address address;
    private final Ledger ledger;

    // Ledger
    /** {@link #NO_ROW} once it has left the service. */
    int row = NO_ROW;

    // Roster, with its Liveness
    @Nullable
    Listed listing;

    String hostname = "";
    String zone = "";
    Map<String, String> labels = Map.of();
    /** The reporter's own time of its last report, in parts so that no object of the report is kept. */
    private long reporterSeconds;

    private int reporterNanos = NO_TIME;
    long rampedAt;
    /** Its row in the previous owner's table, until it first leaves rotation. */
    @Nullable
    Endpoint inherited;

    // Blend
    /** Its row when the arrays of weights were last laid out, or -1 if they have no weight of its. */
    int slot = -1;

    Member(Address address, Ledger ledger) {
        this.address = address;
        this.ledger = ledger;
    }

    boolean isInRotation() {
        return row != NO_ROW && row < ledger.serving();
    }

    @Nullable
    Instant reporterTime() {
        return reporterNanos == NO_TIME ? null : Instant.ofEpochSecond(reporterSeconds, reporterNanos);
    }

    void setReporterTime(@Nullable Instant time) {
        reporterSeconds = time == null ? 0 : time.getEpochSecond();
        reporterNanos = time == null ? NO_TIME : time.getNano();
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
        return row == NO_ROW ? Load.NONE : ledger.readings.load(row);
    }

    @Override
    public boolean isMeasured() {
        return row != NO_ROW && ledger.isMeasured(row);
    }

    @Override
    public boolean isFresh() {
        return row != NO_ROW && ledger.isFresh(row);
    }

    @Override
    public double warmth() {
        return row == NO_ROW ? 1 : ledger.warmth(row);
    }

    void carry(Checkpoint checkpoint) {
        row = checkpoint.number(row);
        listing = checkpoint.listing(address, listing);
        inherited = checkpoint.row(inherited);
        hostname = checkpoint.text(hostname);
        zone = checkpoint.text(zone);
        labels = checkpoint.labels(labels);
        setReporterTime(checkpoint.instant(reporterTime()));
        rampedAt = checkpoint.time(rampedAt);
        slot = checkpoint.number(slot);
    }
}
