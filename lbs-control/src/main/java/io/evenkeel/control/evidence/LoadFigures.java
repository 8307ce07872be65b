package io.evenkeel.control.evidence;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A {@link Load} in the form that a round computes with: NaN stands for a figure that was not given. */
public record LoadFigures(double cpu, double gpu, double utilization, double inflight, double rps, double eps) {
    static final int COUNT = 6;

    public static final LoadFigures NONE = of(array(Load.NONE));

    static LoadFigures of(double[] all) {
        return new LoadFigures(all[0], all[1], all[2], all[3], all[4], all[5]);
    }

    static double[] array(Load load) {
        return new double[] {
            orNaN(load.cpu()),
            orNaN(load.gpu()),
            orNaN(load.utilization()),
            orNaN(load.inflight()),
            orNaN(load.rps()),
            orNaN(load.eps())
        };
    }

    public double get(Metric metric) {
        return switch (metric) {
            case CPU -> cpu;
            case GPU -> gpu;
            case UTILIZATION -> utilization;
            case INFLIGHT -> inflight;
        };
    }

    /** The greatest of the fractions (CPU, GPU and utilization) among these metrics; NaN if it has none of them. */
    public double greatestFraction(Set<Metric> metrics) {
        double greatest = Double.NaN;
        for (Metric metric : metrics) {
            if (metric != Metric.INFLIGHT && (get(metric) > greatest || Double.isNaN(greatest))) {
                greatest = get(metric);
            }
        }
        return greatest;
    }

    public Load toLoad() {
        return new Load(given(cpu), given(gpu), given(utilization), given(inflight), given(rps), given(eps));
    }

    private static double orNaN(@Nullable Double figure) {
        return figure == null ? Double.NaN : figure;
    }

    private static @Nullable Double given(double figure) {
        return Double.isNaN(figure) ? null : Math.min(figure, Load.MAX_FIGURE);
    }
}
