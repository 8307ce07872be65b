package io.evenkeel.core.xds;

import com.google.common.base.Splitter;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.LibraryNames;
import io.evenkeel.api.Names;
import io.evenkeel.control.routing.Selector;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a client's node, which in Envoy's case also lists hundreds of extensions.
 *
 * @param pickers those of the client library's that it has announced
 * @param wanted the names that its wildcard stands for; null for all
 */
record ClientNode(
        String id,
        String zone,
        String agent,
        ClientKind kind,
        ResourceSource source,
        Set<String> pickers,
        @Nullable Set<String> wanted) {
    static final String WANTED_KEY = "evenkeel.services";
    static final String XDS_CLUSTER_KEY = "evenkeel.xds_cluster";
    private static final String DEFAULT_XDS_CLUSTER = "evenkeel-xds";
    private static final Splitter COMMAS = Splitter.on(',').trimResults().omitEmptyStrings();

    /** Clients that must be sent different things to behave alike. */
    enum ClientKind {
        ENVOY,
        GRPC,
        /** grpc-java, whose outlier detection can lose a call for good when the endpoint that it picked is leaving. */
        GRPC_JAVA,
        /** gRPC's C core, under Python, C++ and Ruby, which ends a route's timeout early. */
        GRPC_CORE,
        /** grpc-js, which reconnects to every backend whenever an assignment changes. */
        GRPC_NODE,
        /**
         * Armeria, whose round robin visits all endpoints alike until the lightest has had its whole weight, and starts
         * over at each change. It would never come to the difference, so it is made to draw a locality by weight.
         */
        ARMERIA,
        /** Our own client library, which reads endpoint weights as Envoy does. */
        LIBRARY,
        /** A worker of another datacenter. */
        PEER;

        boolean isGrpc() {
            return this == GRPC || this == GRPC_JAVA || this == GRPC_CORE || this == GRPC_NODE;
        }

        static ClientKind of(String agent) {
            if (agent.equals(LibraryNames.AGENT)) {
                return LIBRARY;
            }
            if (agent.startsWith("armeria")) {
                return ARMERIA;
            }
            if (agent.startsWith("gRPC Java")) {
                return GRPC_JAVA;
            }
            if (agent.startsWith("gRPC C-core")) {
                return GRPC_CORE;
            }
            return agent.startsWith("gRPC Node") ? GRPC_NODE : agent.startsWith("gRPC") ? GRPC : ENVOY;
        }
    }

    /** Where the client can fetch the resources that a cluster or listener refers to. */
    sealed interface ResourceSource {
        record SameStream() implements ResourceSource {}

        /** A stream of their own, to the cluster by which the client's bootstrap knows us. */
        record OwnStream(String cluster, boolean delta) implements ResourceSource {}
    }

    static ClientNode of(Node node, boolean aggregated, boolean delta, String datacenter) {
        Map<String, Value> metadata = node.getMetadata().getFieldsMap();
        Value cluster = metadata.get(XDS_CLUSTER_KEY);
        Value wanted = metadata.get(WANTED_KEY);
        Value peerOf = metadata.get(XdsServer.PEER_KEY);
        if (peerOf != null && !peerOf.getStringValue().equals(datacenter)) {
            throw new InvalidValueException(
                    "--peer", peerOf.getStringValue(), datacenter + ", which is the --datacenter of this worker");
        }
        return new ClientNode(
                bounded("node.id", node.getId()),
                XdsStream.TEXTS.intern(
                        bounded("node.locality.zone", node.getLocality().getZone())),
                InvalidValueException.printable(node.getUserAgentName()),
                peerOf != null ? ClientKind.PEER : ClientKind.of(node.getUserAgentName()),
                aggregated
                        ? new ResourceSource.SameStream()
                        : new ResourceSource.OwnStream(
                                cluster == null ? DEFAULT_XDS_CLUSTER : name(XDS_CLUSTER_KEY, cluster.getStringValue()),
                                delta),
                pickers(metadata.getOrDefault(LibraryNames.PICKERS_KEY, Value.getDefaultInstance())),
                wanted == null ? null : selectors(wanted));
    }

    boolean wants(String name) {
        return wanted == null ? Selector.serviceOf(name).equals(name) : wanted.contains(name);
    }

    /** A newer library may have pickers that we do not know. */
    private static Set<String> pickers(Value announced) {
        return announced.getListValue().getValuesList().stream()
                .map(Value::getStringValue)
                .filter(LibraryNames.PICKERS::contains)
                .collect(Collectors.toUnmodifiableSet());
    }

    private static Stream<String> names(Value value) {
        return switch (value.getKindCase()) {
            case STRING_VALUE -> COMMAS.splitToStream(value.getStringValue());
            case LIST_VALUE -> value.getListValue().getValuesList().stream().flatMap(ClientNode::names);
            default ->
                throw new InvalidValueException(
                        "node.metadata." + WANTED_KEY,
                        value.toString().strip(),
                        "a list of service names, each in quotes");
        };
    }

    private static Set<String> selectors(Value wanted) {
        Set<String> all = names(wanted).map(ClientNode::selector).collect(Collectors.toUnmodifiableSet());
        if (all.size() > Subscription.MAX_NAMES) {
            throw new InvalidValueException(
                    "node.metadata." + WANTED_KEY, all.size() + " names", "at most " + Subscription.MAX_NAMES);
        }
        return all;
    }

    private static String bounded(String field, String text) {
        if (text.length() > Subscription.MAX_NAME_LENGTH) {
            throw new InvalidValueException(field, text, "at most " + Subscription.MAX_NAME_LENGTH + " characters");
        }
        return text;
    }

    private static String selector(String name) {
        name(WANTED_KEY, Selector.serviceOf(name));
        return bounded("node.metadata." + WANTED_KEY, name);
    }

    private static String name(String key, String name) {
        return Names.requireName("node.metadata." + key, name);
    }
}
