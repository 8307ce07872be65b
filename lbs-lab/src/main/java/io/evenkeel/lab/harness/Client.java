package io.evenkeel.lab.harness;

import java.time.Duration;

/** A real client, which picks a backend for each call by what the control plane has told it. */
public interface Client {
    Duration CALL_TIMEOUT = Duration.ofSeconds(30);

    sealed interface Answer {
        record Served(String backend) implements Answer {}

        record Failed(String reason) implements Answer {}
    }

    /** Makes one call. The harness never repeats it, so a failure is one that a user would have seen. */
    Answer call(String service, Duration timeout);

    /** The same, with this as the header {@link Identify#KEY}. Only clients of gRPC backends can. */
    default Answer callWithKey(String service, String key) {
        throw new UnsupportedOperationException("this client sends no key");
    }

    default Answer call(String service) {
        return call(service, CALL_TIMEOUT);
    }

    /** Makes calls one after another. It gives up at the first failure, since each can take a whole timeout. */
    default Tally send(String service, int calls) {
        Tally tally = new Tally();
        while (tally.served() < calls && tally.failures().isEmpty()) {
            tally.add(call(service));
        }
        return tally;
    }

    /** Calls until each of these backends has answered. The tally holds the calls that failed meanwhile. */
    default Tally awaitReaching(String service, Iterable<Backend> backends) {
        Tally tally = new Tally();
        for (Backend backend : backends) {
            Lab.await(service + " to reach " + backend.address()).untilAsserted(() -> {
                if (tally.served(backend) == 0) {
                    tally.add(send(service, 20));
                }
                if (tally.served(backend) == 0) {
                    throw new AssertionError(tally);
                }
            });
        }
        return tally;
    }
}
