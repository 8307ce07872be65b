package io.evenkeel.agent;

import io.evenkeel.client.cpu.Cgroup;
import io.evenkeel.client.cpu.CpuAccount;
import io.evenkeel.client.cpu.CpuMeter;
import io.evenkeel.client.cpu.ProcessTree;
import java.io.IOException;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The process or container behind an endpoint. */
interface MonitoredProcess {
    /** For an endpoint whose process is not named. */
    MonitoredProcess UNKNOWN = () -> State.RUNNING;

    enum State {
        RUNNING,
        /** Not running, but it may again. */
        DOWN,
        ENDED
    }

    State state();

    /** The fraction of its limit that it has used since the last call, if that is known. Called by one thread. */
    default CpuMeter.@Nullable Usage cpu() throws IOException {
        return null;
    }

    /** Changes when the server restarts, and not when the agent does. Empty if it is not known. Called after {@link #state}. */
    default String instance() {
        return "";
    }

    static MonitoredProcess of(ProcessTree process, OptionalDouble cores) {
        return of(process, process::instance, cores);
    }

    static MonitoredProcess of(Cgroup group, OptionalDouble cores) {
        return of(group, group::instance, cores);
    }

    /** One that ends for good. */
    private static MonitoredProcess of(CpuAccount account, Supplier<String> instance, OptionalDouble cores) {
        CpuMeter meter = new CpuMeter(account, cores, System::nanoTime);
        return new MonitoredProcess() {
            @Override
            public State state() {
                return account.isAlive() ? State.RUNNING : State.ENDED;
            }

            @Override
            public String instance() {
                return instance.get();
            }

            @Override
            public CpuMeter.@Nullable Usage cpu() throws IOException {
                try {
                    return meter.read();
                } catch (IOException e) {
                    if (account.isAlive()) {
                        throw e;
                    }
                    // It ended since its state was last asked for, which is no trouble of measuring.
                    return null;
                }
            }
        };
    }
}
