package io.evenkeel.lab.manual;

import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.DnsProxy;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The manual's lines for an HAProxy or an NGINX that the reader already has, as they stand on the page. */
@ExtendWith(LabExtension.class)
class OwnProxyIT {
    private static final String HAPROXY = """
            defaults
                mode http
                timeout connect 1m
                timeout client 1m
                timeout server 1m
            frontend own
                bind %1$s
                default_backend %2$s
            %3$s""";

    private static final String NGINX = """
            user daemon;
            pid nginx.pid;
            events {}
            http {
                access_log off;
                client_body_temp_path temp;
                proxy_temp_path temp;
                fastcgi_temp_path temp;
                scgi_temp_path temp;
                uwsgi_temp_path temp;
                server { listen %1$s; location / { proxy_pass http://%2$s; } }
                %3$s
            }""";

    @ParameterizedTest
    @EnumSource
    void itFollowsTheWeights(DnsProxy proxy, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish(1, 4);
        String lines = Page.read(Page.ROOT.resolve("docs/start/haproxy-and-nginx.md"))
                .blocks(proxy.toString())
                .get(0)
                .getLiteral()
                .replace("checkout", service.name())
                .replace("127.0.0.1:18053", serve.dns().toString());
        HostPort listen = Ports.free();

        proxy.run(lab, (proxy == DnsProxy.HAPROXY ? HAPROXY : NGINX).formatted(listen, service.name(), lines), listen);

        Client client = Envoy.httpClient(lab, listen);
        client.awaitReaching(service.name(), service.backends());
        service.awaitShares(client, 1, 4);
    }
}
