package io.evenkeel.client.cpu;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;

/** This JVM, on any operating system. */
public final class OwnProcess implements CpuAccount {
    private static final Path ROOT = Path.of("/");

    @Override
    public Duration used() throws IOException {
        long nanos = ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
                ? system.getProcessCpuTime()
                : -1;
        if (nanos < 0) {
            throw new IOException("this JVM does not tell its CPU time");
        }
        return Duration.ofNanos(nanos);
    }

    /** The JVM's own figure rounds a quota up: half a core would count as one. */
    @Override
    public CpuLimit limit() {
        return Quotas.ofProcess(ROOT, ROOT.resolve("proc/self"))
                .atMost(Runtime.getRuntime().availableProcessors());
    }

    @Override
    public boolean isAlive() {
        return true;
    }
}
