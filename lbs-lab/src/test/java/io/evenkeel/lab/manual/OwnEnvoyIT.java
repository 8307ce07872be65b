package io.evenkeel.lab.manual;

import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The manual's steps for an Envoy that the reader already has, with the YAML as it stands on the page. */
@ExtendWith(LabExtension.class)
class OwnEnvoyIT {
    private static final String MANAGER = "/static_resources/listeners/0/filter_chains/0/filters/0/typed_config";

    @Test
    void aClusterOfTheReadersOwnFollowsWeightsAndEjectsACrashedEndpoint(Lab lab, Server serve) throws IOException {
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish(1, 4);
        JsonNode cluster = example("endpoints-alone", service).get(0);

        Envoy envoy = start(lab, serve, service, bootstrap -> {
            bootstrap.remove("dynamic_resources");
            bootstrap.withArray("/static_resources/clusters").add(cluster);
        });

        Client client = envoy.client(HTTP1);
        service.awaitShares(client, 1, 4);
        service.backends().get(1).close();
        Lab.await("the ejection").until(() -> {
            client.send(service.name(), 10);
            return envoy.stat("cluster." + service.name() + ".outlier_detection.ejections_active") == 1;
        });
    }

    @Test
    void aRouteOfTheReadersOwnNamesAServiceAndTakesItsTimeout(Lab lab, Server serve) throws IOException {
        FixedService service = FixedService.of(lab, serve, HTTP1, 1);
        service.publish("cluster: {timeout: 1s, retries: {attempts: 4, on: 5xx}}", 1);
        ObjectNode routes = (ObjectNode) example("clusters-and-endpoints", service);

        Envoy envoy = start(
                lab, serve, service, bootstrap -> bootstrap.withObject(MANAGER).setAll(routes));

        Client client = envoy.client(HTTP1);
        client.awaitReaching(service.name(), service.backends());
        service.backends().get(0).stall();
        assertThat(client.call(service.name()).toString()).contains("504");
        assertThat(envoy.stat("cluster." + service.name() + ".upstream_rq_retry"))
                .isZero();
    }

    private static JsonNode example(String section, FixedService service) throws IOException {
        Page page = Page.read(Page.ROOT.resolve("docs/start/envoy.md")).section(section);
        return new YAMLMapper().readTree(page.blocks("yaml").get(0).getLiteral().replace("checkout", service.name()));
    }

    private static Envoy start(Lab lab, Server serve, FixedService service, Consumer<ObjectNode> edit) {
        return Envoy.launch(
                        lab,
                        serve.xds(),
                        printed -> {
                            ObjectNode bootstrap = (ObjectNode) Http.json(printed);
                            edit.accept(bootstrap);
                            return bootstrap.toString();
                        },
                        "--services=" + service.name())
                .awaitReady();
    }
}
