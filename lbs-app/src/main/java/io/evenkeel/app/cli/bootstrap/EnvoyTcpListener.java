package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.transport.process.FlagConverter;

/** A listener that passes each connection, whatever it speaks, to an endpoint of one service or shard. */
record EnvoyTcpListener(String service, HostPort address) {
    static final class Converter extends FlagConverter<EnvoyTcpListener> {
        Converter() {
            super(EnvoyTcpListener::parse);
        }
    }

    private static EnvoyTcpListener parse(String flag, String text) {
        // A shard's name has some too.
        int equals = text.lastIndexOf('=');
        if (equals < 0) {
            throw new InvalidValueException(flag, text, "a service, =, and an address, such as cache=127.0.0.1:6379");
        }
        String service = text.substring(0, equals);
        Names.requireName(flag, Selector.serviceOf(service));
        if (service.equals(EnvoyBootstrap.XDS_CLUSTER)
                || Selector.parse(service).isEmpty()) {
            throw new InvalidValueException(flag, service, "a service, or a shard such as cache~shard=3");
        }
        return new EnvoyTcpListener(
                service, BootstrapCommand.requireIp(flag, HostPort.parse(flag, text.substring(equals + 1))));
    }

    /** Envoy would close a connection that is quiet for an hour, as one in a pool may be. Keepalives find a dead one. */
    ObjectNode toJson() {
        return json("""
                {
                  "address": %1$s,
                  "tcp_keepalive": {"keepalive_time": 60, "keepalive_interval": 10, "keepalive_probes": 6},
                  "filter_chains": [{"filters": [{
                    "name": "envoy.filters.network.tcp_proxy",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy",
                      "stat_prefix": %2$s,
                      "cluster": %2$s,
                      "hash_policy": [{"source_ip": {}}],
                      "idle_timeout": "0s",
                      "max_connect_attempts": 4
                    }
                  }]}]
                }""", EnvoyBootstrap.socket(address), service);
    }
}
