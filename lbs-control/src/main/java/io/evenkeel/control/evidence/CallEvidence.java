package io.evenkeel.control.evidence;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What clients have seen of one endpoint. It is kept apart from the endpoint's other evidence, since it shows neither that the
 * endpoint is alive nor its whole load. Times are monotonic nanoseconds.
 */
public final class CallEvidence {
    /** Clients report at least this often, whatever the service's interval. */
    private static final long SLOWEST_PERIOD = Duration.ofSeconds(5).toNanos();

    /** No round runs while a table cannot be stored, and what has waited for several is of no use. */
    private static final int MAX_PENDING = 32;

    private String origin = "";

    /** By index; null while it has none. They are copied, as in an {@link Inbox}. */
    private double @Nullable [] figures;

    private List<Calls> pending = List.of();
    private List<Calls> news = List.of();
    private double lasting;
    private boolean answered;
    private long heardAt;

    // The first and the last of a run of failed calls that no answer has ended.
    private boolean failing;
    private long firstFailedAt;
    private long lastFailedAt;

    public void add(Measurement measurement, long now) {
        origin = measurement.origin();
        figures = figures == null ? new double[Figure.ALL.size()] : figures;
        Arrays.setAll(figures, i -> measurement.load().value(Figure.ALL.get(i)));
        lasting = measurement.calls().stream().mapToDouble(Calls::lasting).sum();
        heardAt = now;
        if (pending.isEmpty() || pending.size() >= MAX_PENDING) {
            pending = new ArrayList<>(measurement.calls().size());
        }
        pending.addAll(measurement.calls());
        answered = measurement.calls().stream().anyMatch(calls -> calls.answered() > 0);
        if (answered) {
            failing = false;
        } else if (measurement.calls().stream().anyMatch(calls -> calls.failed() > 0)) {
            firstFailedAt = failing ? firstFailedAt : now;
            lastFailedAt = now;
            failing = true;
        }
    }

    /** Makes this round's {@link #news}. */
    public void close(long now, long interval) {
        news = pending;
        pending = List.of();
        if (now - heardAt > Cadence.MISSED_PERIODS * Math.max(interval, SLOWEST_PERIOD)) {
            figures = null;
            lasting = 0;
        }
    }

    /** The calls that came in before this round and after the last. A client may be there more than once. */
    public List<Calls> news() {
        return news;
    }

    /** The sums over all clients that report; none if they have stopped. */
    public Load figures() {
        double[] known = figures;
        return known == null ? Load.NONE : Load.of(figure -> known[figure.index()]);
    }

    /** The sum of {@link Calls#lasting}, as of the {@link #figures}. */
    public double lasting() {
        return lasting;
    }

    /** Whether it answered any request in the last measurement. */
    public boolean isAnswered() {
        return answered;
    }

    /** Whether calls have gone on failing for this long, with not one answered. */
    public boolean hasOnlyFailedFor(long time) {
        return failing && lastFailedAt - firstFailedAt >= time;
    }

    /** How long ago the {@link #figures} came. */
    public long age(long now) {
        return now - heardAt;
    }

    public String origin() {
        return origin;
    }
}
