package io.evenkeel.sources.kubernetes;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has the API server end each watch after a while, and counts the watches that it accepts. Where nothing has changed since a
 * list, it sends not even a bookmark, so the watch that resumes is the only sign of life.
 */
final class WatchRenewal implements Interceptor {
    static final Duration PERIOD = Duration.ofMinutes(2);

    private static final Pattern RESOURCE = Pattern.compile("(?:/namespaces/([^/]+))?/([a-z]+)$");

    private final Map<List<String>, Long> accepted = new ConcurrentHashMap<>();

    /** How many watches of a resource, such as {@code pods}, have begun. */
    long count(String namespace, String resource) {
        return accepted.getOrDefault(List.of(namespace, resource), 0L);
    }

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        if (isWatch(request)) {
            builder.uri(URI.create(request.uri()
                    .toString()
                    .replaceFirst("timeoutSeconds=[0-9]+", "timeoutSeconds=" + PERIOD.toSeconds())));
        }
    }

    @Override
    public void after(HttpRequest request, HttpResponse<?> response, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
        Matcher path = RESOURCE.matcher(request.uri().getPath());
        // A WebSocket begins with 101.
        if (isWatch(request) && response.code() < 300 && path.find()) {
            String namespace = path.group(1) == null ? Annotations.EVERYWHERE : path.group(1);
            accepted.merge(List.of(namespace, path.group(2)), 1L, Long::sum);
        }
    }

    static boolean isWatch(HttpRequest request) {
        return String.valueOf(request.uri().getQuery()).contains("watch=true");
    }
}
