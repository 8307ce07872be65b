package io.evenkeel.lab.harness;

import java.io.Closeable;
import java.time.Duration;

/** Calls that flow in the background, one after another, while something else is changed or broken. */
public final class Traffic implements Closeable {
    private final Tally tally = new Tally();
    private final Repeater calls;

    private Traffic(Client client, String service, Duration pause) {
        calls = new Repeater("traffic to " + service, pause, () -> tally.add(client.call(service)));
    }

    /** The pause lies between one call's end and the next one's start. */
    public static Traffic start(Lab lab, Client client, String service, Duration pause) {
        return lab.own(new Traffic(client, service, pause));
    }

    /** Every call so far. It goes on counting. */
    public Tally tally() {
        return tally;
    }

    /** Waits for the call in flight, and returns the final count. */
    public Tally stop() {
        close();
        return tally;
    }

    @Override
    public void close() {
        calls.close();
    }
}
