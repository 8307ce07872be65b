package io.evenkeel.lab.harness;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import io.evenkeel.lab.harness.Client.Answer;
import java.util.List;

/** What became of some calls: which backends served them, and why the others failed. Safe for several threads. */
public final class Tally {
    private final Multiset<String> served = ConcurrentHashMultiset.create();
    private final Multiset<String> failures = ConcurrentHashMultiset.create();

    void add(Answer answer) {
        if (answer instanceof Answer.Served call) {
            served.add(call.backend());
        } else if (answer instanceof Answer.Failed call) {
            failures.add(call.reason());
        }
    }

    public void add(Tally other) {
        served.addAll(other.served);
        failures.addAll(other.failures);
    }

    public int served() {
        return served.size();
    }

    public int served(Backend backend) {
        return served(backend.address());
    }

    public int served(String address) {
        return served.count(address);
    }

    /** Each backend's percentage of the served calls, in the order given. */
    public double[] shares(List<Backend> backends) {
        return backends.stream()
                .mapToDouble(backend -> 100.0 * served(backend) / served())
                .toArray();
    }

    /** The reason for each failed call. */
    public Multiset<String> failures() {
        return ImmutableMultiset.copyOf(failures);
    }

    @Override
    public String toString() {
        return "served " + served + ", failed " + failures;
    }
}
