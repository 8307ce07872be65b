package io.evenkeel.transport.http;

import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.UnavailableException;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.transport.access.AccessDeniedException;
import io.evenkeel.transport.access.Caller;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a request's route, and turns whatever goes wrong into a JSON answer. */
public final class Router {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final Splitter SEGMENTS = Splitter.on('/').omitEmptyStrings();

    private final List<Route> routes;

    public Router(List<Route> routes) {
        this.routes = List.copyOf(routes);
    }

    /** A request matched to its route. Matching comes first, so that a caller can be refused before its body is read. */
    public record Match(Route route, Map<String, String> segments, Map<String, String> query) {
        public ApiResponse run(Caller caller, ByteString body) {
            try {
                return route.handler().handle(new ApiRequest(caller, segments, query, body));
            } catch (RuntimeException e) {
                return refusal(e);
            }
        }
    }

    /** Throws an {@link HttpError} if no route matches. */
    public Match match(String method, String uri) {
        QueryStringDecoder target = new QueryStringDecoder(uri);
        List<String> path;
        Map<String, String> query = new HashMap<>();
        try {
            path = SEGMENTS.splitToStream(target.rawPath())
                    .map(segment -> new QueryStringDecoder(segment).path())
                    .toList();
            target.parameters().forEach((name, values) -> query.put(name, values.get(values.size() - 1)));
        } catch (IllegalArgumentException e) {
            throw new InvalidValueException("url", uri, "a URL in which each % is followed by two hex digits");
        }
        Set<String> otherMethods = new TreeSet<>();
        for (Route route : routes) {
            Optional<Map<String, String>> segments = bind(route.path(), path);
            if (segments.isPresent()) {
                if (route.method().equals(method.equals("HEAD") ? "GET" : method)) {
                    return new Match(route, segments.get(), query);
                }
                otherMethods.add(route.method());
            }
        }
        String shown = InvalidValueException.printable(target.rawPath());
        throw otherMethods.isEmpty()
                ? new HttpError(
                        404,
                        "there is no route " + shown
                                + "; each role has only some, and a worker's /openapi.yaml lists them all")
                : new HttpError(ApiResponse.error(
                                405, shown + " takes " + String.join(" or ", otherMethods) + ", not " + method)
                        .withHeader("Allow", String.join(", ", otherMethods)));
    }

    public static ApiResponse refusal(Throwable failure) {
        if (failure instanceof HttpError error) {
            return error.response;
        }
        if (failure instanceof InvalidValueException invalid) {
            return ApiResponse.json(
                    400, new Invalid(invalid.getMessage(), invalid.field(), invalid.value(), invalid.expected()));
        }
        if (failure instanceof AccessDeniedException denied) {
            ApiResponse response = ApiResponse.error(denied.isForbidden() ? 403 : 401, failure.getMessage());
            return denied.isForbidden() ? response : response.withHeader("WWW-Authenticate", "Bearer");
        }
        if (failure instanceof OverLimitException) {
            return ApiResponse.error(429, failure.getMessage());
        }
        if (failure instanceof UnavailableException) {
            return ApiResponse.error(503, failure.getMessage());
        }
        if (failure instanceof NoRoomException noRoom) {
            ApiResponse response = ApiResponse.error(503, failure.getMessage());
            return noRoom.isTemporary() ? response.withHeader("Retry-After", "1") : response;
        }
        LOG.error("A request failed", failure);
        return ApiResponse.error(500, "the server failed; its log has the cause");
    }

    private record Invalid(String error, String field, String value, String expected) {}

    private static Optional<Map<String, String>> bind(String template, List<String> path) {
        List<String> parts = SEGMENTS.splitToList(template);
        if (parts.size() != path.size()) {
            return Optional.empty();
        }
        Map<String, String> segments = new HashMap<>();
        for (int i = 0; i < parts.size(); i++) {
            String part = parts.get(i);
            if (part.startsWith("{")) {
                segments.put(part.substring(1, part.length() - 1), path.get(i));
            } else if (!part.equals(path.get(i))) {
                return Optional.empty();
            }
        }
        return Optional.of(segments);
    }
}
