package io.evenkeel.app.server;

import com.google.common.base.Splitter;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.transport.process.FlagConverter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of a worker. */
public final class WorkerOptions {
    @Option(names = "--xds", paramLabel = "HOST:PORT", description = "Where to serve xDS. Default: ${DEFAULT-VALUE}.")
    HostPort xds = new HostPort("127.0.0.1", 18000);

    @Option(
            names = "--peer",
            paramLabel = "NAME=HOST:PORT[,...]",
            split = "[;\\s]+",
            hideParamSyntax = true,
            converter = PeerConverter.class,
            description = "Another datacenter, and the --xds of one or more of its workers. Repeat it for each.")
    List<Peer> peers = new ArrayList<>();

    @Mixin
    DnsOptions dns = new DnsOptions();

    @Mixin
    KubernetesOptions kubernetes;

    @Mixin
    EndpointCallOptions endpointCalls = new EndpointCallOptions();

    /** The environment tells a pod of its cluster. */
    public WorkerOptions(Map<String, String> environment) {
        kubernetes = new KubernetesOptions(environment);
    }

    record Peer(String datacenter, List<HostPort> workers) {}

    static final class PeerConverter extends FlagConverter<Peer> {
        PeerConverter() {
            super(PeerConverter::parse);
        }

        private static Peer parse(String field, String text) {
            int equals = text.indexOf('=');
            if (equals < 0) {
                throw new InvalidValueException(
                        field, text, "a datacenter's name, =, and an address, such as west=10.1.0.5:18000");
            }
            return new Peer(
                    Names.requireName(field, text.substring(0, equals)),
                    Splitter.on(',')
                            .splitToStream(text.substring(equals + 1))
                            .map(worker -> HostPort.parse(field, worker))
                            .toList());
        }
    }
}
