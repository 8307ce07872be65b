package io.evenkeel.lab.harness;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.client.resolve.ControlPlane;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** grpc-java with the resolver and the pickers of {@code lbs-client}, in this JVM. */
public final class LibraryClient {
    private LibraryClient() {}

    /** Calls each service through the one channel that is built for it. */
    public static Client over(Lab lab, Function<String, ManagedChannelBuilder<?>> channelTo) {
        Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
        lab.own(() -> channels.values().forEach(ManagedChannel::shutdownNow));
        return Identify.over(service -> channels.computeIfAbsent(
                service, name -> channelTo.apply(name).directExecutor().build()));
    }

    /** The library needs no bootstrap. Reading one lets a test give every kind of client the same flags. */
    static Client start(Lab lab, String bootstrap) {
        JsonNode settings = Http.json(bootstrap);
        ControlPlane evenkeel = ControlPlane.at(
                        settings.at("/xds_servers/0/server_uri").asText())
                .nodeId(settings.at("/node/id").asText())
                .zone(settings.at("/node/locality/zone").asText())
                .build();
        lab.own(evenkeel::close);
        return over(lab, service -> evenkeel.channelTo(service, InsecureChannelCredentials.create()));
    }
}
