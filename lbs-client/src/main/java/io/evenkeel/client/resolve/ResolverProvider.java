package io.evenkeel.client.resolve;

import io.evenkeel.api.InvalidValueException;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * Teaches gRPC the scheme {@code evenkeel}. A framework that takes only a target can be given {@code
 * evenkeel://HOST:PORT/SERVICE}, with {@code zone}, {@code node_id} and {@code fallback} as query parameters.
 */
public final class ResolverProvider extends NameResolverProvider {
    static final String SCHEME = "evenkeel";
    static final NameResolver.Args.Key<ControlPlane> CONTROL_PLANE =
            NameResolver.Args.Key.create("io.evenkeel.controlPlane");

    /** Below that of DNS, which must stay the default for a target without a scheme. */
    private static final int PRIORITY = 3;

    @Override
    public @Nullable NameResolver newNameResolver(URI uri, NameResolver.Args args) {
        if (!SCHEME.equals(uri.getScheme())) {
            return null;
        }
        ChannelTarget target = ChannelTarget.parse(uri);
        ControlPlane shared = args.getArg(CONTROL_PLANE);
        if (shared != null) {
            return new ServiceResolver(target, args, () -> shared, kept -> {});
        }
        ControlPlane.Builder own = target.controlPlane()
                .orElseThrow(() -> new InvalidValueException(
                        "target", uri, "the control plane's address too, as in evenkeel://HOST:PORT/SERVICE"));
        return new ServiceResolver(target, args, own::build, ControlPlane::close);
    }

    @Override
    public String getDefaultScheme() {
        return SCHEME;
    }

    @Override
    protected boolean isAvailable() {
        return true;
    }

    @Override
    protected int priority() {
        return PRIORITY;
    }
}
