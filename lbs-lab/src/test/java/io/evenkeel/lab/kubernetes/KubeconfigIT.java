package io.evenkeel.lab.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.sources.kubernetes.access.ClusterAccess;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

/** Evenkeel and a real kubectl are given the same kubeconfig, and a server says what each of them showed it. */
@ExtendWith(LabExtension.class)
final class KubeconfigIT {
    private static final String V1 = "client.authentication.k8s.io/v1";

    @TempDir
    private static Path folder;

    /** Its certificate has its address. */
    private static RecordingApiServer direct;

    /** Its certificate has only the name {@code api.test}. */
    private static RecordingApiServer named;

    private static TunnelProxy proxy;

    @BeforeAll
    static void start() throws Exception {
        Authority authority = new Authority(folder.resolve("ca.crt"));
        var stranger = new Authority(folder.resolve("stranger.crt"));
        direct = new RecordingApiServer(authority, folder, "127.0.0.1", "localhost");
        named = new RecordingApiServer(authority, folder, "api.test");
        proxy = new TunnelProxy(direct.port());
        authority.issue("ec", folder.resolve("ec.crt"), folder.resolve("ec.key"));
        authority.issueRsa("rsa", folder.resolve("rsa.crt"), folder.resolve("rsa.key"));
        Files.writeString(folder.resolve("both.pem"), read("ec.crt") + read("ec.key"));
        Files.writeString(
                folder.resolve("bundle.crt"),
                "# Two\n" + Files.readString(stranger.file()) + "# and\n" + read("ca.crt"));
        Files.writeString(folder.resolve("token"), "filed\n");
        Files.writeString(
                folder.resolve("pair.json"),
                JsonMapper.shared()
                        .writeValueAsString(
                                Map.of("clientCertificateData", read("ec.crt"), "clientKeyData", read("ec.key"))));
        plugin("notice", "echo 'A new version is out.' >&2; status='{\"token\": \"noticed\"}'");
        plugin("echo", "status=\"{\\\"token\\\": \\\"$1|$2|$WORD\\\"}\"");
        plugin("pair", "status=$(cat \"$(dirname \"$0\")/pair.json\")");
        plugin("failing", "exit 3");
        plugin("info", """
                for part in '"interactive":false' '"server":"https' '"certificate-authority-data":"LS0' '"config":{"a":"b"}'; do
                  case $KUBERNETES_EXEC_INFO in *"$part"*) ;; *) exit 1 ;; esac
                done
                status='{"token": "informed"}'""");
    }

    @AfterAll
    static void stop() throws IOException {
        proxy.close();
        named.close();
        direct.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            server: 'https://127.0.0.1:NAMED', tls-server-name: api.test, CA;  token: t;  name=api.test
            server: 'https://localhost:NAMED', tls-server-name: api.test, CA;  token: t;  name=api.test
            server: 'https://127.0.0.1:NAMED', insecure-skip-tls-verify: true; token: t;  Bearer t
            server: 'https://127.0.0.1:NAMED', proxy-url: 'http://me:pw@127.0.0.1:PROXY', CA;  token: t;  Bearer t
            server: 'https://127.0.0.1:NAMED', proxy-url: 'socks5://127.0.0.1:PROXY', CA;      token: t;  Bearer t
            SERVER, certificate-authority: bundle.crt;       token: t;                          Bearer t
            SERVER, certificate-authority-data: "WRAPPED";   token: t;                          Bearer t
            <<: {SERVER}, CA;   token: t;                                                       Bearer t
            SERVER, CA;   token: stated, tokenFile: token;                                      Bearer filed
            SERVER, CA;   token: stated, tokenFile: missing;                                    Bearer stated
            SERVER, CA;   username: me, password: pw;                                           Basic bWU6cHc=
            SERVER, CA;   client-certificate: rsa.crt, client-key: rsa.key;                     CN=rsa
            SERVER, CA;   client-certificate: ec.crt, client-key: ec.key;                       CN=ec
            SERVER, CA;   client-certificate: both.pem, client-key: both.pem;                   CN=ec
            SERVER, CA;   token: t, as: me, as-uid: '7', as-groups: [a, b], as-user-extra: {k/y: [v]};  group=[a, b]
            SERVER, CA;   exec: {EXEC, command: ./notice};                                      Bearer noticed
            SERVER, CA;   exec: {EXEC, command: ./echo, args: ['$HOME *', 'a&b'], env: [{name: WORD, value: w}]};  $HOME *|a&b|w
            SERVER, CA;   exec: {EXEC, command: ./pair};                                        CN=ec
            SERVER, CA;   token: t, exec: {EXEC, command: ./failing};                           Bearer t
            SERVER, CA, extensions: [{name: client.authentication.k8s.io/exec, extension: {a: b}}];  exec: {EXEC, command: ./info, provideClusterInfo: true};  Bearer informed
            SERVER, CA;   auth-provider: {name: oidc, config: {client-id: c, idp-issuer-url: 'https://127.0.0.1:DIRECT', id-token: JWT}};  Bearer e30.
            """)
    void bothShowTheServerTheSame(String cluster, String user, String expected, Lab lab) throws IOException {
        Path file = kubeconfig(cluster, user);

        String seen = get(file).body();

        assertThat(seen).contains(expected);
        assertThat(Tools.run(lab, kubectl(file))).endsWith(seen);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            SERVER, CA, tls-server-name: other.test;       token: sesame;                 not verified
            SERVER, certificate-authority: stranger.crt;   token: sesame;                 PKIX
            SERVER, certificate-authority: missing.crt;    token: sesame;                 certificate-authority to name a file
            SERVER, CA, insecure-skip-tls-verify: true;    token: sesame;                 insecure-skip-tls-verify
            SERVER, CA, insecure-skip-tls-verify: [];      token: sesame;                 cluster.insecure-skip-tls-verify
            SERVER, CA, proxy-url: 'ftp://me:sesame@127.0.0.1:PROXY';  token: t;          proxy-url
            SERVER, CA;   token: sesame, username: me;                                    token or username
            SERVER, CA;   token: sesame, as-groups: [a];                                  as beside
            SERVER, CA;   client-certificate: ec.crt, client-key-data: sesame00;          client-key
            SERVER, CA;   auth-provider: {name: gcp, config: {access-token: sesame}};     auth-provider
            SERVER, CA;   exec: {EXEC, command: ./failing, args: [sesame]};               exec.command ./failing ended with status 3
            SERVER, CA;   exec: {EXEC, command: ./missing, installHint: Install it.};     cannot be run: Install it.
            SERVER, CA;   exec: {apiVersion: v0, command: ./notice};                      exec.apiVersion
            """)
    void whatKubectlRefusesIsRefusedByNameAndWithoutItsSecrets(String cluster, String user, String message, Lab lab)
            throws IOException {
        Path file = kubeconfig(cluster, user);

        assertThatThrownBy(() -> get(file)).hasMessageContaining(message).hasMessageNotContaining("sesame");
        assertThat(Tools.start(lab, kubectl(file)).awaitExit()).isNotZero();
    }

    @Test
    void aPluginRunsAgainOnlyWhenItsCredentialHasExpiredOrBeenRefused() throws IOException {
        plugin("counting", """
                echo >>"$0.runs"
                case $(($(wc -l <"$0.runs"))) in
                  1) status='{"token": "expired", "expirationTimestamp": "2001-01-01T00:00:00+01:00"}' ;;
                  2) status='{"token": "expired", "expirationTimestamp": "2001-01-01T00:00:00Z"}' ;;
                  3) status='{"token": "revoked"}' ;;
                  4) status='{"token": "lasting"}' ;;
                esac""");
        ClusterAccess access =
                ClusterAccess.fromKubeconfig("file", kubeconfig("SERVER, CA", "exec: {EXEC, command: ./counting}"));

        // The first request asks twice, for its header and for its handshake.
        for (String token : List.of("expired", "revoked", "lasting", "lasting")) {
            assertThat(get(access).body()).contains(token);
        }
    }

    @Test
    void aTokenThatIsRefusedIsReadFromTheFileAgain() throws IOException {
        Path file = kubeconfig("SERVER, CA", "token: revoked");
        ClusterAccess access = ClusterAccess.fromKubeconfig("file", file);
        assertThat(get(access).code()).isEqualTo(401);

        Files.writeString(file, Files.readString(file).replace("revoked", "renewed"));

        assertThat(get(access).body()).contains("renewed");
    }

    private static HttpResponse<String> get(Path file) {
        return get(ClusterAccess.fromKubeconfig("--kubeconfig", file));
    }

    private static HttpResponse<String> get(ClusterAccess access) {
        HttpClient.Builder builder = access.newBuilder();
        access.authenticate(builder);
        builder.tag(new RequestConfigBuilder().withRequestRetryBackoffLimit(0).build());
        try (HttpClient client = builder.build()) {
            return client.sendAsync(
                            client.newHttpRequestBuilder()
                                    .uri(access.url() + "api")
                                    .build(),
                            String.class)
                    .join();
        }
    }

    private static List<String> kubectl(Path file) {
        return List.of(Peer.KUBECTL.program(), "--kubeconfig=" + file, "get", "--raw=/api");
    }

    private static Path kubeconfig(String cluster, String user) throws IOException {
        String text = """
                current-context: c
                contexts: [{name: c, context: {cluster: c, user: u}}]
                clusters: [{name: c, cluster: {%s}}]
                users: [{name: u, user: {%s}}]
                """.formatted(cluster, user)
                .replace("SERVER", "server: 'https://127.0.0.1:DIRECT'")
                .replace("CA", "certificate-authority: ca.crt")
                .replace("EXEC", "apiVersion: " + V1 + ", interactiveMode: Never")
                .replace("DIRECT", String.valueOf(direct.port()))
                .replace("NAMED", String.valueOf(named.port()))
                .replace("PROXY", String.valueOf(proxy.port()))
                // Its claims are {"exp":2147483647}.
                .replace("JWT", "e30.eyJleHAiOjIxNDc0ODM2NDd9.c2ln")
                .replace(
                        "WRAPPED",
                        Base64.getMimeEncoder()
                                .encodeToString(Files.readAllBytes(folder.resolve("ca.crt")))
                                .replace("\r\n", "\\n"));
        return Files.writeString(Files.createTempFile(folder, "config", ""), text);
    }

    /** The script sets {@code status}. */
    private static void plugin(String name, String script) throws IOException {
        Path file = Files.writeString(folder.resolve(name), """
                #!/bin/sh
                %s
                printf '{"apiVersion": "%s", "kind": "ExecCredential", "status": %%s}' "$status"
                """.formatted(script, V1));
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    private static String read(String name) throws IOException {
        return Files.readString(folder.resolve(name));
    }
}
