package io.evenkeel.app.cli.drain;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.Names;
import io.evenkeel.app.admin.api.DrainRoutes;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.HttpOrStoreOptions;
import java.net.URLEncoder;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The arguments that name one endpoint, and the server to tell. */
final class EndpointArguments {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    private String service = "";

    @Parameters(index = "1", paramLabel = "ADDRESS", description = "The endpoint's IP address and port.")
    private String address = "";

    @Mixin
    private HttpOrStoreOptions server = new HttpOrStoreOptions();

    /** Returns whether anything changed. */
    boolean callDrains(String method, String query) {
        String uri = drainPath();
        try (ApiClient api = server.connect(db -> new DrainRoutes(db).all())) {
            return api.call(method, uri + query, ByteString.EMPTY)
                    .path("changed")
                    .asBoolean();
        }
    }

    private String drainPath() {
        return "/v1/services/" + Names.requireName("SERVICE", service) + "/drains/"
                + URLEncoder.encode(Address.parse("ADDRESS", address).toString(), UTF_8);
    }

    /** Even with {@code --store}: only a server knows the clients. */
    JsonNode drainProgress(String query) {
        return server.get(drainPath() + query);
    }

    @Override
    public String toString() {
        return address + " of " + service;
    }
}
