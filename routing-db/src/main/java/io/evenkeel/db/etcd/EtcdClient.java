package io.evenkeel.db.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthenticateRequest;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.db.store.StoreUnavailableException;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.Deadline;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests to one member of a cluster, and turns to the next when that one fails or is slow. Each turn makes a
 * new connection, so names are resolved and certificates are read again.
 */
final class EtcdClient implements AutoCloseable {
    private static final Metadata.Key<String> TOKEN = Metadata.Key.of("token", Metadata.ASCII_STRING_MARSHALLER);

    /** Makes a member that is cut off from its cluster refuse requests and end watches, rather than sit on them. */
    private static final Metadata.Key<String> REQUIRE_LEADER =
            Metadata.Key.of("hasleader", Metadata.ASCII_STRING_MARSHALLER);

    /** Short enough that a lease can be renewed through a second member. */
    private static final Duration FIRST_ATTEMPT = Duration.ofMillis(1_500);

    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final int MAX_REPLY_BYTES = 256 << 20;
    private static final Set<Status.Code> MEMBER_FAILURES = Set.of(
            Status.Code.UNAVAILABLE,
            Status.Code.DEADLINE_EXCEEDED,
            Status.Code.INTERNAL,
            Status.Code.UNKNOWN,
            Status.Code.UNIMPLEMENTED);

    private final List<HostPort> addresses;
    private final StoreOptions options;

    // Guarded by this.
    private int next;
    private @Nullable ManagedChannel current;
    private boolean closed;

    /** Null until we have logged in, and empty if there is no need to. */
    private volatile @Nullable String token;

    interface Request<T> {
        T send(Channel channel, Deadline deadline) throws InterruptedException, ExecutionException;
    }

    EtcdClient(List<HostPort> addresses, StoreOptions options) {
        this.addresses = addresses;
        this.options = options;
    }

    /** For a request that does no harm if it is applied twice. It is tried on one member after another. */
    <T> T retrying(Request<T> request) {
        return send(request, true, Store.TIMEOUT);
    }

    /** For one that must not be sent again once a member may have received it. */
    <T> T once(Request<T> request, Duration timeout) {
        return send(request, false, timeout);
    }

    private <T> T send(Request<T> request, boolean repeatable, Duration timeout) {
        Deadline end = Deadline.after(timeout.toNanos(), NANOSECONDS);
        Deadline deadline =
                repeatable && addresses.size() > 1 ? Deadline.after(FIRST_ATTEMPT.toNanos(), NANOSECONDS) : end;
        Status worst = Status.DEADLINE_EXCEEDED;
        try {
            while (true) {
                ManagedChannel channel = channel();
                try {
                    return request.send(withHeaders(channel, deadline), deadline);
                } catch (StatusRuntimeException | ExecutionException e) {
                    Status status = Status.fromThrowable(e);
                    // Running out of time explains less than whatever made us try again.
                    worst = status.getCode() == Status.Code.DEADLINE_EXCEEDED ? worst : status;
                    if (!recover(channel, status, repeatable) || end.timeRemaining(NANOSECONDS) < 2 * PAUSE.toNanos()) {
                        throw unavailable(worst);
                    }
                }
                Thread.sleep(PAUSE.toMillis());
                deadline = end;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StoreUnavailableException("interrupted", e);
        } catch (InvalidValueException e) {
            throw new StoreUnavailableException(e.getMessage(), e);
        }
    }

    /** Acts on a failure, and says whether the request may be sent again. */
    private boolean recover(ManagedChannel channel, Status status, boolean repeatable) {
        String reason = String.valueOf(status.getDescription());
        if (options.login().isPresent()
                && (reason.contains("invalid auth token")
                        || reason.contains("revision of auth store is old")
                        || reason.contains("user name is empty"))) {
            token = null;
            return true;
        }
        if (isFromLearner(status)) {
            // It has applied nothing, so any request may go on to the next member.
            leave(channel);
            return true;
        }
        if (MEMBER_FAILURES.contains(status.getCode()) && !isDenied(status)) {
            leave(channel);
            return repeatable;
        }
        return false;
    }

    /** By its text, since the code differs between releases. */
    private static boolean isFromLearner(Status status) {
        return String.valueOf(status.getDescription()).contains("not supported for learner");
    }

    /** Whether the member answered, and the user lacks a right. */
    static boolean isDenied(StoreUnavailableException failure) {
        return isDenied(Status.fromThrowable(failure));
    }

    private static boolean isDenied(Status status) {
        // Its maintenance service has sent this text without the code.
        return status.getCode() == Status.Code.PERMISSION_DENIED
                || String.valueOf(status.getDescription()).contains("permission denied");
    }

    static StoreUnavailableException unavailable(Status status) {
        String reason = String.valueOf(status.getDescription());
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            reason = "no answer in time";
        } else if (reason.contains("database space exceeded")) {
            reason = "etcd is full; compact and defragment it, disarm its alarm, and turn on its automatic compaction";
        } else if (isFromLearner(status)) {
            reason = "only a learner answers; list the voting members in --store too";
        } else if (reason.contains("user name is empty") || status.getCode() == Status.Code.PERMISSION_DENIED) {
            reason = "access is denied; the store's user needs a role that may read and write the prefix";
        } else if (status.getCause() != null) {
            reason = String.valueOf(Throwables.getRootCause(status.getCause()).getMessage());
        }
        return new StoreUnavailableException(reason.lines().findFirst().orElse(""), status.asRuntimeException());
    }

    private Channel withHeaders(Channel channel, Deadline deadline) {
        String known = token;
        if (known == null) {
            known = options.login()
                    .map(login -> logIn(channel, login, deadline))
                    .orElse("");
            token = known;
        }
        Metadata headers = new Metadata();
        headers.put(REQUIRE_LEADER, "true");
        if (!known.isEmpty()) {
            headers.put(TOKEN, known);
        }
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    private static String logIn(Channel channel, StoreLogin login, Deadline deadline) {
        try {
            return AuthGrpc.newBlockingStub(channel)
                    .withDeadline(deadline)
                    .authenticate(AuthenticateRequest.newBuilder()
                            .setName(login.user())
                            .setPassword(login.readPassword())
                            .build())
                    .getToken();
        } catch (StatusRuntimeException e) {
            // So that credentials can be handed out before authentication is turned on.
            if (String.valueOf(e.getStatus().getDescription()).contains("authentication is not enabled")) {
                return "";
            }
            throw e;
        }
    }

    /** The one that was dialled last. */
    synchronized HostPort member() {
        return addresses.get(Math.floorMod(next - 1, addresses.size()));
    }

    private synchronized ManagedChannel channel() {
        if (closed) {
            throw new StoreUnavailableException("it has been closed");
        }
        if (current == null) {
            HostPort member = addresses.get(next);
            next = (next + 1) % addresses.size();
            // By name, or gRPC would load a second, shaded Netty where it finds one.
            current = NettyChannelBuilder.forAddress(member.host(), member.port(), credentials())
                    .maxInboundMessageSize(MAX_REPLY_BYTES)
                    .keepAliveTime(30, SECONDS)
                    .proxyDetector(target -> null)
                    .disableServiceConfigLookUp()
                    .directExecutor()
                    .build();
        }
        return current;
    }

    /** Calls in progress carry on: if the member was only slow, ending its watches would add to the load. */
    private synchronized void leave(ManagedChannel channel) {
        if (channel.equals(current)) {
            current = null;
            channel.shutdown();
        }
    }

    private ChannelCredentials credentials() {
        if (options.tls().isEmpty()) {
            return InsecureChannelCredentials.create();
        }
        StoreTls tls = options.tls().get();
        TlsChannelCredentials.Builder builder = TlsChannelCredentials.newBuilder();
        tls.trustManagers().ifPresent(builder::trustManager);
        tls.keyManagers().ifPresent(builder::keyManager);
        return builder.build();
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (current != null) {
            current.shutdownNow();
        }
    }
}
