package io.evenkeel.app.server;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.transport.process.FlagConverter;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of every role that takes reports. */
public final class ProxyOptions {
    @Option(
            names = "--reports",
            paramLabel = "HOST:PORT",
            description = "Where to take reports over gRPC. Default: ${DEFAULT-VALUE}.")
    HostPort reports = new HostPort("127.0.0.1", 18001);

    @Option(
            names = "--udp",
            paramLabel = "HOST:PORT",
            description =
                    "Where to take reports as JSON datagrams; loopback only, unless --insecure. Default: nowhere.")
    @Nullable
    HostPort udp;

    @Option(
            names = "--advertise",
            paramLabel = "HOST[:PORT]",
            converter = AdvertiseConverter.class,
            description = "Where other roles dial --reports; only a worker is dialled. Default: --reports itself.")
    @Nullable
    HostPort advertise;

    /** Port 0 stands for that of {@code --reports}. */
    static final class AdvertiseConverter extends FlagConverter<HostPort> {
        AdvertiseConverter() {
            super(AdvertiseConverter::parse);
        }

        /** gRPC dials only what {@link URI} takes for a host. */
        private static HostPort parse(String field, String text) {
            HostPort address = HostPort.parse(field, withPort(text));
            if (URI.create("//" + address).getHost() == null) {
                throw new InvalidValueException(
                        field, text, "an IP address, or a name of letters, digits, '-' and '.'");
            }
            return address;
        }

        private static String withPort(String text) {
            if (text.contains(":") && InetAddresses.isInetAddress(text)) {
                return "[" + text + "]:0";
            }
            return text.contains(":") && !text.endsWith("]") ? text : text + ":0";
        }
    }
}
