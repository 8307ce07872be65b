package io.evenkeel.lab.harness;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.NameResolverRegistry;
import io.grpc.internal.JsonParser;
import io.grpc.xds.XdsChannelCredentials;
import io.grpc.xds.XdsNameResolverProvider;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Stock grpc-java, in this JVM. A JVM has one bootstrap for {@code xds:}, so each client takes a scheme of its own. */
final class JavaClient implements Client, Closeable {
    private final XdsNameResolverProvider resolver;
    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();

    @SuppressWarnings("unchecked")
    JavaClient(String bootstrap) {
        try {
            resolver = XdsNameResolverProvider.createForTest(
                    "xds-" + UUID.randomUUID(), (Map<String, ?>) JsonParser.parse(bootstrap));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        NameResolverRegistry.getDefaultRegistry().register(resolver);
    }

    @Override
    public Answer call(String service, Duration timeout) {
        return Identify.call(channel(service), timeout);
    }

    @Override
    public Answer callWithKey(String service, String key) {
        return Identify.over(this::channel).callWithKey(service, key);
    }

    private ManagedChannel channel(String service) {
        return channels.computeIfAbsent(
                resolver.getDefaultScheme() + ":///" + service,
                target -> Grpc.newChannelBuilder(
                                target, XdsChannelCredentials.create(InsecureChannelCredentials.create()))
                        .directExecutor()
                        .build());
    }

    @Override
    public void close() {
        channels.values().forEach(ManagedChannel::shutdownNow);
        NameResolverRegistry.getDefaultRegistry().deregister(resolver);
    }
}
