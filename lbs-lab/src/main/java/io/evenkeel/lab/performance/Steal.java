package io.evenkeel.lab.performance;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The machine's ticks so far: those in which it had work, and those of them in which its hypervisor ran another. */
record Steal(long wanted, long stolen) {
    static Steal now() throws IOException {
        // cpu user nice system idle iowait irq softirq steal …
        long[] ticks = Splitter.on(' ')
                .omitEmptyStrings()
                .splitToStream(Files.readAllLines(Path.of("/proc/stat")).get(0))
                .skip(1)
                .mapToLong(Long::parseLong)
                .toArray();
        return new Steal(ticks[0] + ticks[1] + ticks[2] + ticks[5] + ticks[6] + ticks[7], ticks[7]);
    }

    double percentSince(Steal before) {
        return 100.0 * (double) (stolen - before.stolen) / (double) Math.max(1, wanted - before.wanted);
    }
}
