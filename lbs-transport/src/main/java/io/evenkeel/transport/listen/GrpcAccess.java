package io.evenkeel.transport.listen;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.BearerToken;
import io.evenkeel.api.Report;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessDeniedException;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLSession;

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
        requireReportFor(reports.stream().map(Report::service));
    }

    public static void requireReportFor(Stream<String> services) {
        try {
            Caller caller = CALLER.get().get();
            services.forEach(caller::requireReportFor);
        } catch (AccessDeniedException e) {
            throw status(e).asRuntimeException();
        }
    }

    /** The result checks the call's credentials anew each time, and throws if they no longer give the right. */
    public static Supplier<Caller> callerOf(
            AccessControl accessControl, ServerCall<?, ?> call, Metadata headers, Right right) {
        String authorization = headers.get(BearerToken.HEADER);
        SSLSession session = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
        return () -> accessControl.admit(authorization, session, right);
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (call.getMethodDescriptor().getFullMethodName().equals(GrpcProbes.OPEN_METHOD)) {
            return next.startCall(call, headers);
        }
        Right right = rightByMethod.apply(call.getMethodDescriptor().getFullMethodName());
        Supplier<Caller> caller = callerOf(accessControl, call, headers, right);
        if (!admit(call, caller)) {
            return new ServerCall.Listener<>() {};
        }
        if (right == Right.READ
                && accessControl.authenticates()
                && !call.getMethodDescriptor().getType().serverSendsOneMessage()) {
            RevocableCall<Q, R> stream = new RevocableCall<>(call);
            Runnable recheck = () -> admit(stream, caller);
            ServerCall.Listener<Q> listener = stream.start(headers, next, accessControl.onChange(recheck));
            // The callers may have changed since it was admitted.
            recheck.run();
            return listener;
        }
        if (right != Right.REPORT) {
            return next.startCall(call, headers);
        }
        return Contexts.interceptCall(Context.current().withValue(CALLER, caller), call, headers, next);
    }

    private static Status status(AccessDeniedException e) {
        return (e.isForbidden() ? Status.PERMISSION_DENIED : Status.UNAUTHENTICATED).withDescription(e.getMessage());
    }

    /** Ends the call, and returns false, if its caller is turned away. */
    @CanIgnoreReturnValue
    private static boolean admit(ServerCall<?, ?> call, Supplier<Caller> caller) {
        try {
            var unused = caller.get();
            return true;
        } catch (AccessDeniedException e) {
            call.close(status(e), new Metadata());
            return false;
        }
    }
}
