package io.evenkeel.client.cpu;

import java.io.IOException;
import java.time.Duration;

/** Something whose use of CPU is counted. */
public interface CpuAccount {
    /** All that it has used so far. */
    Duration used() throws IOException;

    /** What the kernel lets it use now. */
    CpuLimit limit() throws IOException;

    /** Whether it still runs. */
    boolean isAlive();
}
