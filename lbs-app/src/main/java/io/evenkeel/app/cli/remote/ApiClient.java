package io.evenkeel.app.cli.remote;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;

/** How an operator's command reaches the HTTP API. */
public interface ApiClient extends AutoCloseable {
    /**
     * Returns the response whatever its status.
     *
     * @param uri the path and query, already encoded
     * @throws Failure if the server cannot be reached
     */
    ApiResponse send(String method, String uri, ByteString body);

    @Override
    default void close() {}

    /** Returns the body of a 2xx answer, and throws any other as a {@link Failure} in the server's own words. */
    default ByteString download(String uri) {
        return requireSuccess(send("GET", uri, ByteString.EMPTY)).body();
    }

    /** The same for any method, and an answer in JSON. */
    default JsonNode call(String method, String uri, ByteString body) {
        return json(requireSuccess(send(method, uri, body)));
    }

    default JsonNode get(String uri) {
        return call("GET", uri, ByteString.EMPTY);
    }

    private static ApiResponse requireSuccess(ApiResponse response) {
        if (response.status() / 100 != 2) {
            throw new Failure(json(response).path("error").asText("the server answered " + response.status()));
        }
        return response;
    }

    private static JsonNode json(ApiResponse response) {
        try {
            return Json.MAPPER.readTree(response.body().newInput());
        } catch (IOException e) {
            throw new Failure(
                    "the server answered " + response.status() + " \""
                            + InvalidValueException.printable(response.body().toStringUtf8())
                            + "\"; check that --http names Evenkeel's HTTP listener",
                    e);
        }
    }
}
