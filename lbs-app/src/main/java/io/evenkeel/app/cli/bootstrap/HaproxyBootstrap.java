package io.evenkeel.app.cli.bootstrap;

import com.google.common.base.Ascii;
import io.evenkeel.api.HostPort;
import io.evenkeel.core.dns.DnsNames;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * An HAProxy that fills a backend for each service from DNS.
 *
 * @param slots how many servers each backend has room for
 */
record HaproxyBootstrap(List<String> services, List<HostPort> workers, HostPort listen, int slots) {
    String text() {
        return """
                resolvers evenkeel
                %s
                    accepted_payload_size 65535
                    timeout resolve 1s
                    timeout retry 1s
                    resolve_retries 1
                    # Keep the last servers while Evenkeel is away, for as long as HAProxy can count.
                    hold timeout 24d
                    hold refused 24d
                    hold other 24d
                    # Evenkeel says NXDOMAIN only of a service that is certain to have no endpoint.
                    hold nx 1s

                defaults
                    mode http
                    balance roundrobin
                    timeout connect 2s
                    timeout http-request 1m
                    timeout client 1h
                    timeout server 1h
                    retries 2
                    retry-on conn-failure empty-response
                    option redispatch 1

                frontend services
                    bind %s
                %s
                %s""".formatted(
                        nameservers(),
                        listen,
                        routes(),
                        services.stream().map(this::backend).collect(Collectors.joining()));
    }

    private String nameservers() {
        return IntStream.range(0, workers.size())
                .mapToObj(i -> "    nameserver worker" + (i + 1) + " " + workers.get(i))
                .collect(Collectors.joining("\n"));
    }

    private String routes() {
        if (services.size() == 1) {
            return "    default_backend " + DnsNames.domain(services.get(0));
        }
        return services.stream()
                .map(service -> "    use_backend %s if { req.hdr(host),field(1,:),lower -m str %s %2$s. }"
                        .formatted(DnsNames.domain(service), Ascii.toLowerCase(service)))
                .collect(Collectors.joining("\n"));
    }

    private String backend(String service) {
        return """

                # %s
                backend %s
                    # A request that a server may have seen is repeated only if it changes nothing.
                    http-request disable-l7-retry unless { method GET HEAD OPTIONS }
                    server-template endpoint %s %s%2$s resolvers evenkeel resolve-opts allow-dup-ip resolve-prefer ipv4 init-addr last,none check
                """.formatted(service, DnsNames.domain(service), slots, DnsNames.SRV_PREFIX);
    }
}
