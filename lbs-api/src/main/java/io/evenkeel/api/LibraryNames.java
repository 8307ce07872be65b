package io.evenkeel.api;

import java.util.List;

/** The words that the client library and the control plane exchange over xDS. */
public final class LibraryNames {
    /** The library's {@code user_agent_name}. */
    public static final String AGENT = "evenkeel-java";

    /** In node metadata: the list of pickers that the client has. */
    public static final String PICKERS_KEY = "evenkeel.pickers";

    /** In a cluster's metadata: the gRPC service config that selects a picker and carries the cluster settings. */
    public static final String SERVICE_CONFIG_KEY = "evenkeel.service_config";

    public static final String WEIGHTED_ROUND_ROBIN = "evenkeel_weighted_round_robin";
    public static final String P2C = "evenkeel_p2c";

    public static final String AFFINITY = "evenkeel_affinity";

    public static final List<String> PICKERS = List.of(WEIGHTED_ROUND_ROBIN, P2C, AFFINITY);

    /** In the configuration of that picker: the components of {@link AffinitySettings}, with enum constants by name. */
    public static final String AFFINITY_KEY = "key";

    public static final String AFFINITY_NAME = "name";
    public static final String AFFINITY_HASH = "hash";
    public static final String AFFINITY_SPILLING = "spilling";

    private LibraryNames() {}
}
