package io.evenkeel.core.xds;

import java.time.Duration;

/** Runs a task once, later, on a thread that may block. Tests drive it by hand. */
@FunctionalInterface
public interface Scheduler {
    void after(Duration delay, Runnable task);
}
