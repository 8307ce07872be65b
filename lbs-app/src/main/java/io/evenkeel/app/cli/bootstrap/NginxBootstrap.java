package io.evenkeel.app.cli.bootstrap;

import com.google.common.base.Ascii;
import io.evenkeel.api.HostPort;
import io.evenkeel.core.dns.DnsNames;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** An NGINX that fills an upstream for each service from DNS. */
record NginxBootstrap(List<String> services, List<HostPort> workers, HostPort listen) {
    /** What a map takes for its own parameters, unless they follow a backslash. */
    private static final Set<String> MAP_WORDS = Set.of("default", "hostnames", "include", "volatile");

    String text() {
        return """
                # Needs NGINX 1.27.3 or later. Paths are relative to its -p.
                # When started by root. Every Linux has this user and group.
                user daemon;
                worker_processes auto;
                error_log stderr;
                pid nginx.pid;

                events {
                    worker_connections 8192;
                }

                http {
                    # Without valid=, which would have every endpoint's address looked up again each time.
                    resolver %s;
                    # Long enough to ask a second worker, which NGINX does after 5 s.
                    resolver_timeout 7s;
                %s
                    map_hash_bucket_size 512;
                    map $host $service {
                %s
                    }

                    map $http_upgrade $connection_upgrade {
                        default upgrade;
                        "" "";
                    }

                    access_log off;
                    underscores_in_headers on;
                    client_max_body_size 0;
                    client_body_buffer_size 16m;
                    client_body_temp_path temp;
                    proxy_temp_path temp;
                    fastcgi_temp_path temp;
                    scgi_temp_path temp;
                    uwsgi_temp_path temp;

                    proxy_http_version 1.1;
                    proxy_set_header Host $http_host;
                    proxy_set_header Upgrade $http_upgrade;
                    proxy_set_header Connection $connection_upgrade;
                    proxy_buffering off;
                    proxy_buffer_size 64k;
                    proxy_buffers 4 64k;
                    proxy_redirect off;
                    proxy_connect_timeout 2s;
                    proxy_read_timeout 1h;
                    proxy_send_timeout 1h;
                    proxy_next_upstream_tries 3;

                    server {
                        listen %s;

                        location / {
                            if ($service = "") {
                                return 503;
                            }
                            proxy_pass http://$service;
                            error_page 502 = @again;
                        }

                        # NGINX gives up choosing a server if the weights changed during a request, or if it has left them all
                        # out. It then notes the upstream's name where the address would be. Only such a request goes round again.
                        location @again {
                            if ($upstream_addr !~ evenkeel$) {
                                return 502;
                            }
                            proxy_pass http://$service.again;
                        }
                    }
                }
                """.formatted(
                        workers.stream().map(HostPort::toString).collect(Collectors.joining(" ")),
                        services.stream().map(NginxBootstrap::upstreams).collect(Collectors.joining()),
                        routes(),
                        listen);
    }

    /** By default, a few requests that break their connections would put every server out for 10 s. */
    private static String upstreams(String service) {
        return upstream(service, "", service, "max_fails=5 fail_timeout=2s")
                + upstream(service, ".again", "The same servers, with none left out for failing.", "max_fails=0");
    }

    private static String upstream(String service, String suffix, String comment, String failures) {
        return """

                    # %1$s
                    upstream %2$s%3$s {
                        zone %2$s%3$s 2m;
                        # Round robin starts over at each change of weights, and so favours the heaviest servers.
                        random;
                        server %2$s service=http resolve %4$s;
                        keepalive 256;
                        # Shorter than servers keep an idle connection, so that none closes one under a request.
                        keepalive_timeout 1s;
                    }
                """.formatted(comment, DnsNames.domain(service), suffix, failures);
    }

    private String routes() {
        if (services.size() == 1) {
            return "        default " + DnsNames.domain(services.get(0)) + ";";
        }
        return services.stream()
                .map(service -> {
                    String host = Ascii.toLowerCase(service);
                    return "        " + (MAP_WORDS.contains(host) ? "\\" : "") + host + " " + DnsNames.domain(service)
                            + ";";
                })
                .collect(Collectors.joining("\n"));
    }
}
