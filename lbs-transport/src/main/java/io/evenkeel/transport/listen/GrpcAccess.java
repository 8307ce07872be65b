package io.evenkeel.transport.listen;

import io.evenkeel.api.BearerToken;
import io.evenkeel.api.Report;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessDeniedException;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Applies the {@link AccessControl} to gRPC calls. */
public final class GrpcAccess implements ServerInterceptor {

    private static final Context.Key<Supplier<Caller>> CALLER = Context.key("caller");

    private final AccessControl accessControl;
    private final Function<String, Right> rightByMethod;

    GrpcAccess(AccessControl accessControl, Function<String, Right> rightByMethod) {
        this.accessControl = accessControl;
        this.rightByMethod = rightByMethod;
    }

    /** The credentials are checked again for each batch, so a revoked token stops working on an open stream too. */
    public static void requireReportFor(List<Report> reports) {
        try {
            Caller caller = CALLER.get().get();
            reports.forEach(report -> caller.requireReportFor(report.service()));
        } catch (AccessDeniedException e) {
            throw status(e).asRuntimeException();
        }
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (call.getMethodDescriptor().getFullMethodName().equals(GrpcProbes.OPEN_METHOD)) {
            return next.startCall(call, headers);
        }
        String authorization = headers.get(BearerToken.HEADER);
        SSLSession session = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
        Right right = rightByMethod.apply(call.getMethodDescriptor().getFullMethodName());
        Supplier<Caller> caller = () -> accessControl.admit(authorization, session, right);
        Object policyVersion = accessControl.policyVersion();
        try {
            accessControl.admit(authorization, session, right);
        } catch (AccessDeniedException e) {
            call.close(status(e), new Metadata());
            return new ServerCall.Listener<>() {};
        }
        if (right == Right.READ
                && accessControl.authenticates()
                && !call.getMethodDescriptor().getType().clientSendsOneMessage()) {
            return new Revocable<>(call, caller, policyVersion).start(headers, next);
        }
        if (right != Right.REPORT) {
            return next.startCall(call, headers);
        }
        return Contexts.interceptCall(Context.current().withValue(CALLER, caller), call, headers, next);
    }

    private static Status status(AccessDeniedException e) {
        return (e.isForbidden() ? Status.PERMISSION_DENIED : Status.UNAUTHENTICATED).withDescription(e.getMessage());
    }

    /**
     * A stream whose caller is admitted again at its first message after the access file has changed. An xDS client is sent
     * nothing more until it acknowledges, so one that was removed gets one more response of each type at most.
     */
    private final class Revocable<Q, R> extends ForwardingServerCall.SimpleForwardingServerCall<Q, R> {
        private final Supplier<Caller> caller;
        private Object admittedVersion;
        private volatile @Nullable Status refusal;

        Revocable(ServerCall<Q, R> call, Supplier<Caller> caller, Object admittedVersion) {
            super(call);
            this.caller = caller;
            this.admittedVersion = admittedVersion;
        }

        ServerCall.Listener<Q> start(Metadata headers, ServerCallHandler<Q, R> next) {
            return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(
                    next.startCall(this, headers)) {
                @Override
                public void onMessage(Q message) {
                    if (isStillAdmitted()) {
                        super.onMessage(message);
                    } else {
                        // Only the service may close the call, since it may be sending on another thread.
                        super.onHalfClose();
                    }
                }
            };
        }

        @Override
        public void close(Status status, Metadata trailers) {
            super.close(Objects.requireNonNullElse(refusal, status), trailers);
        }

        private boolean isStillAdmitted() {
            Object policyVersion = accessControl.policyVersion();
            if (!policyVersion.equals(admittedVersion)) {
                admittedVersion = policyVersion;
                try {
                    var unused = caller.get();
                } catch (AccessDeniedException e) {
                    refusal = status(e);
                }
            }
            return refusal == null;
        }
    }
}
