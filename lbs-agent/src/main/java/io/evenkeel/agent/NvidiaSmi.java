package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.primitives.Doubles;
import io.evenkeel.api.Durations;
import io.evenkeel.api.Figure;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.prometheus.Answer;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The mean use of some GPUs, as the {@code nvidia-smi} program tells it. */
record NvidiaSmi(String program, Gpus gpus) implements FigureSource {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Splitter COLUMNS = Splitter.on(',').trimResults();

    @Override
    public Map<Figure, Answer> sample() throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        program, "--query-gpu=index,uuid,utilization.gpu", "--format=csv,noheader,nounits")
                .redirectErrorStream(true)
                .start();
        try (InputStream out = process.getInputStream()) {
            // A line for each GPU fits the pipe, so it can be read afterwards. A driver in trouble hangs the program.
            if (!process.waitFor(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new IOException("it did not end within " + Durations.format(TIMEOUT));
            }
            String text = new String(out.readNBytes(out.available()), UTF_8).strip();
            if (process.exitValue() != 0) {
                throw new IOException(
                        "it ended with status " + process.exitValue() + ": " + InvalidValueException.printable(text));
            }
            return Map.of(Figure.GPU, new Answer.Known(meanUse(text), false));
        } finally {
            process.destroyForcibly();
        }
    }

    private double meanUse(String table) throws IOException {
        DoubleSummaryStatistics use = new DoubleSummaryStatistics();
        for (String line : table.lines().toList()) {
            List<String> row = COLUMNS.splitToList(line);
            if (row.size() == 3 && row.get(0).matches("[0-9]+") && gpus.includes(row.get(0), row.get(1))) {
                Double percent = Doubles.tryParse(row.get(2));
                if (percent == null || !(percent >= 0 && percent <= 100)) {
                    throw new IOException("GPU " + row.get(0) + " gives its use as "
                            + InvalidValueException.printable(row.get(2)) + "; under MIG, use --dcgm");
                }
                use.accept(percent / 100);
            }
        }
        if (use.getCount() < Math.max(1, gpus.ids().size())) {
            throw new IOException(gpus.missing());
        }
        return use.getAverage();
    }

    @Override
    public String toString() {
        return program;
    }
}
