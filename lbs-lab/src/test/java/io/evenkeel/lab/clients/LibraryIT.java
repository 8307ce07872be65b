package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.client.resolve.ControlPlane;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.LibraryClient;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.testkit.Relay;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What only the client library does. The other classes run it as {@link ClientKind#LIBRARY}. */
@ExtendWith(LabExtension.class)
class LibraryIT {
    @Test
    void theFallbackServesWhileTheServiceIsMissingOrEmpty(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 1);
        Backend fallback = Backend.start(lab, GRPC, Ports.free());
        // With a day's patience, only the control plane's word can start the fallback.
        Client client = withFallback(lab, serve.xds(), Duration.ofHours(23), fallback);
        assertThat(client.call(service.name())).isEqualTo(new Answer.Served(fallback.address()));
        Traffic traffic = Traffic.start(lab, client, service.name(), Duration.ofMillis(2));

        service.publish(1);
        client.awaitReaching(service.name(), service.backends());
        assertThat(client.send(service.name(), 50).served(fallback)).isZero();

        serve.configure(service.name(), "endpoints: []");
        client.awaitReaching(service.name(), List.of(fallback));
        assertThat(client.send(service.name(), 50).served(fallback)).isEqualTo(50);
        assertThat(traffic.stop().failures()).isEmpty();
    }

    @Test
    void theFallbackServesUntilTheControlPlaneFirstAnswersAndNotWhenItGoesAway(Lab lab, Server serve)
            throws IOException {
        FixedService service = FixedService.of(lab, serve, GRPC, 1);
        service.publish(1);
        Backend fallback = Backend.start(lab, GRPC, Ports.free());
        Relay link = lab.own(new Relay(serve.xds().port()));
        link.cut();
        Client client = withFallback(lab, new HostPort("127.0.0.1", link.port()), Duration.ofMillis(100), fallback);
        assertThat(client.call(service.name())).isEqualTo(new Answer.Served(fallback.address()));

        link.mend();
        assertThat(client.awaitReaching(service.name(), service.backends()).failures())
                .isEmpty();

        link.cut();
        Lab.await("the last table to stand")
                .during(Duration.ofSeconds(1))
                .failFast(() -> assertThat(client.send(service.name(), 10)
                                .served(service.backends().get(0)))
                        .isEqualTo(10))
                .until(() -> true);
    }

    @Test
    void withoutAFallbackCallsFailAtOnceAndSayWhy(Lab lab, Server serve) {
        HostPort nobody = Ports.free();

        assertThat(ClientKind.LIBRARY.start(lab, serve.xds()).call("unheard-of").toString())
                .contains("UNAVAILABLE", "unheard-of has no endpoints");
        assertThat(ClientKind.LIBRARY.start(lab, nobody).call("cart").toString())
                .contains("UNAVAILABLE", "cannot follow the control plane at " + nobody);
    }

    @Test
    void aTargetAloneIsEnough(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish(1, 4);

        Client client = LibraryClient.over(
                lab,
                name -> Grpc.newChannelBuilder(
                        "evenkeel://" + serve.xds() + "/" + name + "?node_id=target-alone&zone=z9",
                        InsecureChannelCredentials.create()));

        service.awaitShares(client, 1, 4);
        assertThat(Http.get(serve.http(), "/v1/clients?node=target-alone").body())
                .contains("evenkeel-java", "z9");
    }

    @Test
    void changesOfWeightsKeepTheConnectionsAndTheSharesAreExact(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish(1, 1);
        Client client = ClientKind.LIBRARY.start(lab, serve.xds());
        service.awaitShares(client, 1, 1);

        service.publish(1, 4);
        service.awaitShares(client, 1, 4);

        assertThat(client.send(service.name(), 500).served(service.backends().get(0)))
                .isBetween(99, 101);
        assertThat(service.backends()).extracting(Backend::connections).containsOnly(1L);
    }

    private static Client withFallback(Lab lab, HostPort xds, Duration patience, Backend fallback) {
        ControlPlane evenkeel =
                ControlPlane.at(xds.toString()).fallbackAfter(patience).build();
        lab.own(evenkeel::close);
        return LibraryClient.over(
                lab, name -> evenkeel.channelTo(name, InsecureChannelCredentials.create(), fallback.address()));
    }
}
