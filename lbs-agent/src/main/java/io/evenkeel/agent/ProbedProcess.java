package io.evenkeel.agent;

import io.evenkeel.api.Address;
import io.evenkeel.client.cpu.CpuMeter;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A process that counts as down while its address refuses connections, as it does while a server starts. */
final class ProbedProcess implements MonitoredProcess {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final MonitoredProcess process;
    private final InetSocketAddress address;
    private boolean listening;
    private long due = System.nanoTime();

    ProbedProcess(MonitoredProcess process, Address address) {
        this.process = process;
        this.address = new InetSocketAddress(address.ip(), address.port());
    }

    @Override
    public State state() {
        State state = process.state();
        if (state != State.RUNNING) {
            listening = false;
            return state;
        }
        if (System.nanoTime() - due >= 0) {
            due = System.nanoTime() + PERIOD.toNanos();
            probe();
        }
        return listening ? State.RUNNING : State.DOWN;
    }

    @Override
    public String instance() {
        return process.instance();
    }

    @Override
    public CpuMeter.@Nullable Usage cpu() throws IOException {
        return process.cpu();
    }

    private void probe() {
        try (Socket socket = new Socket()) {
            socket.connect(address, (int) PERIOD.toMillis());
            listening = true;
        } catch (ConnectException e) {
            listening = false;
        } catch (IOException e) {
            // A timeout means a full backlog. Taking a busy server out would only make the others busier.
        }
    }
}
