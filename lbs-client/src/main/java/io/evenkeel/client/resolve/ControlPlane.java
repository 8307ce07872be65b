package io.evenkeel.client.resolve;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.client.Access;
import io.evenkeel.client.report.EndpointIdentity;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.ManagedChannelBuilder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * A process's connection to Evenkeel, which all of its channels share.
 *
 * <pre>{@code
 * ControlPlane evenkeel = ControlPlane.at("evenkeel.internal:18000").zone("a").build();
 * ManagedChannel checkout = evenkeel.channelTo("checkout", InsecureChannelCredentials.create()).build();
 * }</pre>
 */
public final class ControlPlane implements AutoCloseable {
    /** gRPC takes this for never. An idle channel drops its endpoints, and would need the control plane to wake. */
    private static final long NEVER_IDLE_DAYS = 30;

    private final XdsSession session;
    private final Duration fallbackAfter;

    private ControlPlane(Builder builder) {
        String id = builder.nodeId.orElseGet(() ->
                EndpointIdentity.localHostname() + "-" + ProcessHandle.current().pid());
        fallbackAfter = builder.fallbackAfter;
        session = new XdsSession(builder.xds, builder.access.dial(builder.xds), XdsResources.node(id, builder.zone));
    }

    /** {@code xds} is the {@code HOST:PORT} of {@code --xds}, or any gRPC target that leads to the workers. */
    public static Builder at(String xds) {
        return new Builder(xds);
    }

    /**
     * A channel to a service, or to a shard such as {@code checkout~shard=3}.
     *
     * @param credentials for the endpoints
     */
    public ManagedChannelBuilder<?> channelTo(String service, ChannelCredentials credentials) {
        return channel(service, "", credentials);
    }

    /**
     * A channel that turns to another gRPC target, such as {@code dns:///checkout.internal:8080}, while the control plane
     * has never answered or has no endpoints for the service.
     */
    public ManagedChannelBuilder<?> channelTo(String service, ChannelCredentials credentials, String fallback) {
        return channel(service, "?fallback=" + escape(fallback), credentials);
    }

    /** Channels that are still open keep their last endpoints. */
    @Override
    public void close() {
        session.close();
    }

    XdsSession session() {
        return session;
    }

    Duration fallbackAfter() {
        return fallbackAfter;
    }

    private ManagedChannelBuilder<?> channel(String service, String query, ChannelCredentials credentials) {
        return Grpc.newChannelBuilder(ResolverProvider.SCHEME + ":///" + escape(service) + query, credentials)
                .setNameResolverArg(ResolverProvider.CONTROL_PLANE, this)
                .idleTimeout(NEVER_IDLE_DAYS, TimeUnit.DAYS);
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }

    public static final class Builder {
        private final String xds;
        private Access access = Access.PLAINTEXT;
        private Optional<String> nodeId = Optional.empty();
        private String zone = "";
        private Duration fallbackAfter = Duration.ofSeconds(2);

        private Builder(String xds) {
            this.xds = xds;
        }

        /** TLS and a token, towards the control plane. Default: plain text. */
        @CanIgnoreReturnValue
        public Builder access(Access access) {
            this.access = access;
            return this;
        }

        /** The client's name, which chooses its subset. Default: the host name and the process id. */
        @CanIgnoreReturnValue
        public Builder nodeId(String nodeId) {
            this.nodeId = Optional.of(Names.requireText("nodeId", nodeId));
            return this;
        }

        @CanIgnoreReturnValue
        public Builder zone(String zone) {
            this.zone = Names.requireText("zone", zone);
            return this;
        }

        /** How long a channel with a fallback waits for a first answer. A refusal ends the wait. Default: 2 s. */
        @CanIgnoreReturnValue
        public Builder fallbackAfter(Duration fallbackAfter) {
            if (fallbackAfter.isNegative() || fallbackAfter.toDays() > 0) {
                throw new InvalidValueException("fallbackAfter", fallbackAfter, "a duration from 0 to under a day");
            }
            this.fallbackAfter = fallbackAfter;
            return this;
        }

        /** Dials nothing until a channel makes its first call. */
        public ControlPlane build() {
            return new ControlPlane(this);
        }
    }
}
