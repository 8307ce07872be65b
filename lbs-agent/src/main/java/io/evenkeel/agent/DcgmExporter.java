package io.evenkeel.agent;

import com.google.common.primitives.Ints;
import io.evenkeel.api.Figure;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.PageSample;
import io.evenkeel.sources.prometheus.Scrape;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The mean use of some GPUs, from NVIDIA's DCGM exporter. A GPU that MIG divides has no {@code GPU_UTIL} that means anything.
 * Its use is that of its instances' engines, each weighed by its size.
 */
record DcgmExporter(MetricsPage page, Gpus gpus) implements FigureSource {
    private static final String PERCENT_USED = "DCGM_FI_DEV_GPU_UTIL";
    private static final String ENGINE_ACTIVE = "DCGM_FI_PROF_GR_ENGINE_ACTIVE";

    /** The last two only show that a GPU exists, so that one whose use is missing cannot drop out of the mean unseen. */
    private static final Set<String> METRICS =
            Set.of(PERCENT_USED, ENGINE_ACTIVE, "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_GPU_TEMP");

    /** For "no data", DCGM has numbers in the billions. */
    private static final double MOST_PLAUSIBLE = 10;

    @Override
    public Map<Figure, Answer> sample() throws IOException {
        return Map.of(Figure.GPU, page.read(Inventory::new).meanUse());
    }

    @Override
    public String toString() {
        return page.toString();
    }

    /** A whole GPU or a MIG instance. The exporter repeats its lines for each pod that shares it. */
    private static final class Device {
        final Map<String, Double> figures = new HashMap<>();
        int slices = 1;

        double fraction(String metric, double full) {
            double fraction = figures.getOrDefault(metric, Double.NaN) / full;
            return fraction >= 0 && fraction <= MOST_PLAUSIBLE ? fraction : Double.NaN;
        }
    }

    private final class Inventory implements PageParser.Listener {
        private static final String WHOLE = "";

        /** By GPU, and then by MIG instance. */
        private final SortedMap<String, SortedMap<String, Device>> devices = new TreeMap<>();

        private int lines;

        @Override
        public Set<String> metrics() {
            return METRICS;
        }

        @Override
        public void sample(PageSample sample) throws IOException {
            String index = sample.label("gpu");
            if (!gpus.includes(index, sample.label("UUID"))) {
                return;
            }
            if (++lines > Scrape.MAX_SERIES) {
                throw new IOException("it has more than " + Scrape.MAX_SERIES + " series of GPUs");
            }
            Device device = devices.computeIfAbsent(
                            index.isEmpty() ? sample.label("UUID") : index, gpu -> new TreeMap<>())
                    .computeIfAbsent(sample.label("GPU_I_ID"), instance -> new Device());
            device.figures.putIfAbsent(sample.metric(), sample.value());
            // A profile such as 3g.40gb has three slices of the GPU's processors.
            Integer slices = Ints.tryParse(sample.label("GPU_I_PROFILE").replaceFirst("g\\..*", ""));
            device.slices = Math.max(device.slices, Objects.requireNonNullElse(slices, 1));
        }

        Answer meanUse() {
            if (devices.size() < Math.max(1, gpus.ids().size())) {
                return new Answer.Unknown(gpus.missing());
            }
            double sum = 0;
            for (Map.Entry<String, SortedMap<String, Device>> gpu : devices.entrySet()) {
                double use = use(gpu.getValue());
                if (Double.isNaN(use)) {
                    return new Answer.Unknown("it does not give the use of GPU "
                            + InvalidValueException.printable(gpu.getKey()) + "; have it collect " + PERCENT_USED
                            + ", or under MIG " + ENGINE_ACTIVE);
                }
                sum += use;
            }
            // It measures every 30 s by default, and does not stamp its samples.
            return new Answer.Known(sum / devices.size(), true);
        }

        private static double use(SortedMap<String, Device> gpu) {
            Device whole = gpu.get(WHOLE);
            if (whole != null && gpu.size() == 1) {
                double used = whole.fraction(PERCENT_USED, 100);
                return Double.isNaN(used) ? whole.fraction(ENGINE_ACTIVE, 1) : used;
            }
            double busy = 0;
            double slices = 0;
            for (Map.Entry<String, Device> instance : gpu.entrySet()) {
                if (!instance.getKey().equals(WHOLE)) {
                    busy += instance.getValue().slices * instance.getValue().fraction(ENGINE_ACTIVE, 1);
                    slices += instance.getValue().slices;
                }
            }
            return busy / slices;
        }
    }
}
