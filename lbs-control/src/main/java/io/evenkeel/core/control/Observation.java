package io.evenkeel.core.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import java.util.Map;

/** What a {@link Strategy} may know of an endpoint. It is a live view, to be read only while weighing. */
public interface Observation {
    Address address();

    String zone();

    Map<String, String> labels();

    /** The {@code weight} that it is listed with, or 1. */
    double staticWeight();

    /** The mean of the reports in the last round that had any. */
    Load load();

    /** Whether it reports a metric that the service is balanced on, and has not fallen silent. */
    boolean isMeasured();

    /** Whether it is measured and its load is news to act on. Never so between rounds, or in a round that holds. */
    boolean isFresh();

    /** The fraction of its weight that slow start lets it have; 1 once it is warm. */
    double warmth();
}
