package io.evenkeel.api;

import com.google.common.base.Ascii;
import java.util.List;

/** What a {@link Load} can say. A checkpoint lists figures in this order, so a new one goes last. */
public enum Figure {
    /** A fraction of what the endpoint may use, which can exceed 1. So are the next two. */
    CPU,
    GPU,
    UTILIZATION,
    /** The mean number of requests in flight since the last report. */
    INFLIGHT,
    /** All requests per second. */
    RPS,
    /** Failed requests per second. */
    EPS;

    public static final List<Figure> ALL = List.of(values());

    /** Its place in {@link #ALL}. */
    @SuppressWarnings("EnumOrdinal") // A round reads figures too often for a map of boxed numbers.
    public int index() {
        return ordinal();
    }

    /** Its name in reports and in status. */
    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}
