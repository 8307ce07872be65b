package io.evenkeel.client.cpu;

import java.io.IOException;
import java.time.Duration;

/** Something whose use of CPU is counted. */
public interface CpuAccount {
    /** All that it has used so far. */
    Duration used() throws IOException;

    /** How many cores it may use, which need not be a whole number. */
    double cores() throws IOException;

    /** Whether it still runs. */
    boolean isAlive();
}
