package io.evenkeel.app.cli.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the command accepts and refuses. lbs-lab gives its output to the real clients. */
class BootstrapCommandTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @ParameterizedTest
    @ValueSource(strings = {"envoy", "grpc"})
    void usersTextStaysText(String client) throws IOException {
        String text = "\", \"admin\": {%s %1$s \\ # é";

        JsonNode bootstrap = print(client, "--node-id", text, "--zone", text, "--tls-ca", text, "--token-file", text);

        assertThat(bootstrap.at("/node/id").asText()).isEqualTo(text);
        assertThat(bootstrap.at("/node/locality/zone").asText()).isEqualTo(text);
        assertThat(bootstrap.findValuesAsText(client.equals("envoy") ? "filename" : "jwt_token_file"))
                .containsOnly(text);
    }

    @Test
    void byDefaultEnvoyListensOnLoopbackAndHasNoAdminListener() throws IOException {
        JsonNode bootstrap = print("envoy", "--node-id", "n");

        assertThat(bootstrap
                        .at("/static_resources/listeners/0/address/socket_address/address")
                        .asText())
                .isEqualTo("127.0.0.1");
        assertThat(bootstrap.has("admin")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"xds:18000, dns:///xds:18000", "10.0.0.1:18000, 10.0.0.1:18000", "[::1]:18000, [::1]:18000"})
    void grpcCannotTakeAHostNameForAScheme(String xds, String target) throws IOException {
        assertThat(print("grpc", "--node-id", "n", "--xds", xds)
                        .at("/xds_servers/0/server_uri")
                        .asText())
                .isEqualTo(target);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            grpc --xds 0.0.0.0:18000           | --xds: got "0.0.0.0:18000"
            envoy --xds localhost:0            | --xds: got "localhost:0"
            grpc --node-id=                    | --node-id: got ""
            grpc --tls-ca=                     | --tls-ca: got ""
            grpc --tls-ca ca --tls-cert cert   | --tls-cert and --tls-key go together
            envoy --tls-cert c --tls-key k     | --tls-cert needs --tls-ca
            grpc --token-file token            | --token-file needs --tls-ca
            grpc --backend-key k               | --backend-cert and --backend-key go together
            armeria --tls-ca ca                | Armeria reads no certificate
            envoy --listen localhost:10000     | cannot listen on a name
            envoy --admin 127.0.0.1:10000      | another address than that of --listen
            envoy --services cart,a/b          | --services: got "a/b"
            envoy --tcp a=127.0.0.1:10000      | an address that no other listener has
            envoy --tcp a~s=1=127.0.0.1:1      | --tcp names a shard
            nginx --dns a:53 --services a;b    | --services: got "a;b"
            nginx --dns a:53 --services a,A    | differs from a in more than case
            haproxy --dns [::]:53 --services a | --dns: got "[::]:53"
            """)
    void whatTheClientCouldNotUseIsRefusedInOneLine(String line, String complaint) {
        assertThat(execute(line.split(" "))).isEqualTo(1);

        assertThat(err.toString()).contains(complaint).hasLineCount(1);
        assertThat(out.toString()).isEmpty();
    }

    private JsonNode print(String... args) throws IOException {
        assertThat(execute(args)).as(err::toString).isZero();
        return Json.MAPPER.readTree(out.toString());
    }

    private int execute(String... args) {
        return Evenkeel.commandLine(Map.of())
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(Lists.asList("bootstrap", args).toArray(String[]::new));
    }
}
