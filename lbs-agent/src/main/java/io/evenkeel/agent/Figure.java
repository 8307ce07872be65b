package io.evenkeel.agent;

import com.google.common.base.Ascii;
import io.evenkeel.api.Load;
import java.util.Map;

/** The load figures of a report. */
enum Figure {
    CPU,
    GPU,
    UTILIZATION,
    INFLIGHT,
    RPS,
    EPS;

    static Load load(Map<Figure, Double> figures) {
        return new Load(
                figures.get(CPU),
                figures.get(GPU),
                figures.get(UTILIZATION),
                figures.get(INFLIGHT),
                figures.get(RPS),
                figures.get(EPS));
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}
