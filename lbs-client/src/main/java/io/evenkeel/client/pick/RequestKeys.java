package io.evenkeel.client.pick;

import com.google.common.base.Splitter;
import io.evenkeel.api.AffinitySettings;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.Metadata;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Finds a call's key where Envoy would. */
final class RequestKeys {
    private static final Metadata.Key<String> COOKIES = Metadata.Key.of("cookie", Metadata.ASCII_STRING_MARSHALLER);
    private static final Splitter PAIRS = Splitter.on(';').trimResults();

    /** A client cannot know the address that others see it by, so this stands for it. */
    private static final String THIS_PROCESS = UUID.randomUUID().toString();

    /** Gives null for a call with no key. */
    @FunctionalInterface
    interface Reader {
        @Nullable
        String keyOf(PickSubchannelArgs call);
    }

    private RequestKeys() {}

    static Reader reader(AffinitySettings affinity) {
        return switch (affinity.key()) {
            case HEADER -> header(affinity.name());
            case COOKIE -> call -> cookie(call.getHeaders(), affinity.name() + "=");
            case SOURCE_IP -> call -> THIS_PROCESS;
            case PROMPT -> call -> null;
        };
    }

    private static Reader header(String name) {
        if (name.equals(":path")) {
            return call -> "/" + call.getMethodDescriptor().getFullMethodName();
        }
        if (!name.matches("[-_.0-9a-z]+")) {
            // HTTP allows more in a name than gRPC does, and no call can have such a header.
            return call -> null;
        }
        Metadata.Key<String> header = Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
        return call -> {
            Iterable<String> values = call.getHeaders().getAll(header);
            return values == null ? null : String.join(",", values);
        };
    }

    private static @Nullable String cookie(Metadata headers, String prefix) {
        Iterable<String> lines = headers.getAll(COOKIES);
        for (String pair : PAIRS.split(lines == null ? "" : String.join(";", lines))) {
            if (pair.startsWith(prefix)) {
                String value = pair.substring(prefix.length());
                boolean quoted = value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
                String bare = quoted ? value.substring(1, value.length() - 1) : value;
                return bare.isEmpty() ? null : bare;
            }
        }
        return null;
    }
}
