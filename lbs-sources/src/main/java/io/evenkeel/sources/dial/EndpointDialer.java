package io.evenkeel.sources.dial;

import io.evenkeel.api.Address;
import io.grpc.ManagedChannel;
import java.util.Optional;

/** Opens gRPC channels to endpoints. */
@FunctionalInterface
public interface EndpointDialer {
    /** Does not block. With a name, the connection uses TLS, and the certificate must have that name. */
    ManagedChannel dial(Address endpoint, Optional<String> serverName);
}
