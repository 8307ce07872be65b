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
    void close();

    /** Returns the JSON of a 2xx answer, and throws any other as a {@link Failure} in the server's own words. */
    default JsonNode call(String method, String uri, ByteString body) {
        ApiResponse response = send(method, uri, body);
        JsonNode json;
        try {
            json = Json.MAPPER.readTree(response.body().newInput());
        } catch (IOException e) {
            throw new Failure(
                    "the server answered " + response.status() + " \""
                            + InvalidValueException.printable(response.body().toStringUtf8())
                            + "\"; check that --http names Evenkeel's HTTP listener",
                    e);
        }
        if (response.status() / 100 != 2) {
            throw new Failure(json.path("error").asText("the server answered " + response.status()));
        }
        return json;
    }

    default JsonNode get(String uri) {
        return call("GET", uri, ByteString.EMPTY);
    }
}
