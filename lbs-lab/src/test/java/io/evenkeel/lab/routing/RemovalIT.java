package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class RemovalIT {
    private static final String SERVICE = "short-lived";

    @Test
    void anEmptiedOrRemovedServiceIsGoneForEveryKindOfClientUntilItReturns(Lab lab, Server serve) {
        List<Backend> backends = Backend.fleet(lab, GRPC, 1);
        List<?> hello =
                List.of(Map.of("service", SERVICE, "address", backends.get(0).address()));
        serve.report(hello);
        Lab.await("the service").until(() -> serve.table(SERVICE).isPresent());
        Map<String, Client> clients = new LinkedHashMap<>();
        for (ClientKind kind : ClientKind.values()) {
            clients.put(kind.name(), kind.start(lab, serve.xds()));
        }
        for (String api : List.of("GRPC", "DELTA_GRPC")) {
            Envoy envoy = Envoy.launch(lab, serve.xds(), printed -> withOnlyEds(printed, api));
            clients.put("Envoy with only EDS over " + api, envoy.awaitReady().client(GRPC));
        }
        clients.values().forEach(client -> client.awaitReaching(SERVICE, backends));

        String drain = "/v1/services/" + SERVICE + "/drains/" + backends.get(0).address();
        Http.body(Http.call("PUT", serve.http(), drain + "?force"), 200);
        awaitAllFailing(clients);
        Http.body(Http.call("DELETE", serve.http(), drain), 200);
        clients.values().forEach(client -> client.awaitReaching(SERVICE, backends));

        assertThat(Http.body(Http.call("DELETE", serve.http(), "/v1/services/" + SERVICE), 409))
                .contains("not silent");
        Http.body(Http.call("DELETE", serve.http(), "/v1/services/" + SERVICE + "?force"), 200);
        awaitAllFailing(clients);

        serve.report(hello);
        clients.values().forEach(client -> client.awaitReaching(SERVICE, backends));
    }

    @Test
    void aServiceThatItsFileWouldBringBackIsNotRemovedEvenForAMoment(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 1);
        service.publish(1);

        assertThat(Http.body(Http.call("DELETE", serve.http(), "/v1/services/" + service.name() + "?force"), 409))
                .contains("evenkeel config purge " + service.name());
    }

    private static void awaitAllFailing(Map<String, Client> clients) {
        Lab.await("every client to stop calling")
                .untilAsserted(() -> assertThat(clients.keySet())
                        .filteredOn(name -> clients.get(name).call(SERVICE) instanceof Answer.Served)
                        .isEmpty());
    }

    private static String withOnlyEds(String printed, String api) {
        ObjectNode bootstrap = (ObjectNode) Http.json(printed);
        bootstrap.remove("dynamic_resources");
        bootstrap.withArray("/static_resources/clusters").add(Http.json("""
                {"name": "%s", "type": "EDS", "http2_protocol_options": {},
                 "eds_cluster_config": {"eds_config": {"api_config_source": {
                  "api_type": "%s", "grpc_services": [{"envoy_grpc": {"cluster_name": "evenkeel-xds"}}]}}}}
                """.formatted(SERVICE, api)));
        return bootstrap.toString();
    }
}
