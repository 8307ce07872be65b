package io.evenkeel.lab.harness;

import com.google.common.collect.Lists;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend.Protocol;

/** The unmodified clients that Evenkeel is tested with, and its own library. */
public enum ClientKind {
    ENVOY,
    JAVA,
    PYTHON,
    GO,
    NODE,
    LIBRARY;

    /** Starts a client of gRPC backends, from the bootstrap that is printed for these flags. */
    public Client start(Lab lab, HostPort xds, String... flags) {
        return switch (this) {
            case ENVOY -> Envoy.start(lab, xds, flags).client(Protocol.GRPC);
            case JAVA -> lab.own(new JavaClient(bootstrap(lab, xds, flags)));
            case PYTHON -> new PeerClient(lab, Peer.GRPC_PYTHON, bootstrap(lab, xds, flags));
            case GO -> new PeerClient(lab, Peer.GRPC_GO, bootstrap(lab, xds, flags));
            case NODE -> new PeerClient(lab, Peer.GRPC_NODE, bootstrap(lab, xds, flags));
            case LIBRARY -> LibraryClient.start(lab, bootstrap(lab, xds, flags));
        };
    }

    private static String bootstrap(Lab lab, HostPort xds, String... flags) {
        return Product.bootstrap(lab, "grpc", Lists.asList("--xds=" + xds, flags));
    }
}
