package io.evenkeel.sources.lrs;

import org.jspecify.annotations.Nullable;

/** What a worker's xDS server knows of the services that clients report on. Each answer is cheap. */
public interface ServedServices {
    /** The service that a cluster's name stands for; null if it has no such service. */
    @Nullable
    String serviceOf(String cluster);

    /** How many connections follow the service. */
    int followers(String service);

    int size();
}
