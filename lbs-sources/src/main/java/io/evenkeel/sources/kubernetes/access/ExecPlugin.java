package io.evenkeel.sources.kubernetes.access;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.ExecEnvVar;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManager;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Runs a kubeconfig's credential plugin, such as {@code aws eks get-token}. Its standard error is ours, and it has no input. */
final class ExecPlugin {
    /** Less than a request's, so that the log blames the plugin. */
    private static final Duration TIMEOUT = Duration.ofSeconds(25);

    private static final Set<String> VERSIONS =
            Set.of("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1");
    private static final String EXTENSION = "client.authentication.k8s.io/exec";

    private final Kubeconfig config;
    private final ExecConfig exec;

    /** It has a token, or keys, or both. */
    record Grant(String token, List<KeyManager> keys, Instant expires) {}

    ExecPlugin(Kubeconfig config) {
        this.config = config;
        this.exec = config.user().getExec();
    }

    void check() throws UnusableFieldException {
        if (isNullOrEmpty(exec.getCommand())) {
            throw new UnusableFieldException("exec.command", "to name a program");
        }
        if (!VERSIONS.contains(nullToEmpty(exec.getApiVersion()))) {
            throw new UnusableFieldException("exec.apiVersion", "to be client.authentication.k8s.io/v1 or v1beta1");
        }
        if ("Always".equals(exec.getInteractiveMode())) {
            throw new UnusableFieldException(
                    "exec.interactiveMode", "to be Never or IfAvailable, since nobody is there to ask");
        }
        if (orNone(exec.getEnv()).stream()
                .anyMatch(variable -> variable == null || isNullOrEmpty(variable.getName()))) {
            throw new UnusableFieldException("exec.env", "to have a name in each entry");
        }
    }

    Grant run() throws IOException {
        check();
        Process process = start();
        try (InputStream out = process.getInputStream()) {
            process.getOutputStream().close();
            // A credential fits the pipe, so it can be read afterwards.
            if (!process.waitFor(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                throw failure("did not end within " + Durations.format(TIMEOUT));
            }
            if (process.exitValue() != 0) {
                throw failure("ended with status " + process.exitValue());
            }
            return grant(new String(out.readNBytes(out.available()), UTF_8));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            process.destroyForcibly();
        }
    }

    private Process start() throws IOException {
        String request = request();
        String program = exec.getCommand();
        try {
            List<String> command = new ArrayList<>();
            command.add(
                    program.contains("/")
                            ? config.file()
                                    .toAbsolutePath()
                                    .resolveSibling(program)
                                    .toString()
                            : program);
            orNone(exec.getArgs()).forEach(argument -> command.add(nullToEmpty(argument)));
            ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
            for (ExecEnvVar variable : orNone(exec.getEnv())) {
                builder.environment().put(variable.getName(), nullToEmpty(variable.getValue()));
            }
            builder.environment().put("KUBERNETES_EXEC_INFO", request);
            return builder.start();
        } catch (IOException | IllegalArgumentException e) {
            throw failure("cannot be run"
                    + (isNullOrEmpty(exec.getInstallHint())
                            ? ""
                            : ": " + exec.getInstallHint().strip().replaceAll("[\\s\\p{Cc}]+", " ")));
        }
    }

    private String request() throws UnusableFieldException {
        ObjectNode request = JsonMapper.shared()
                .createObjectNode()
                .put("kind", "ExecCredential")
                .put("apiVersion", exec.getApiVersion());
        ObjectNode spec = request.putObject("spec").put("interactive", false);
        if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
            Cluster cluster = config.cluster();
            ObjectNode info = new KubernetesSerialization().convertValue(cluster, ObjectNode.class);
            spec.set(
                    "cluster",
                    info.retain(
                            "server",
                            "tls-server-name",
                            "insecure-skip-tls-verify",
                            "proxy-url",
                            "disable-compression"));
            config.authority()
                    .ifPresent(pem -> info.put(
                            "certificate-authority-data", Base64.getEncoder().encodeToString(pem.getBytes(UTF_8))));
            orNone(cluster.getExtensions()).stream()
                    .filter(extension -> extension != null && EXTENSION.equals(extension.getName()))
                    .forEach(extension -> info.set(
                            "config",
                            new KubernetesSerialization().convertValue(extension.getExtension(), JsonNode.class)));
        }
        return request.toString();
    }

    private Grant grant(String output) throws IOException {
        JsonNode answer;
        Instant expires;
        try {
            answer = new KubernetesSerialization().unmarshal(output, JsonNode.class);
            String time = answer.at("/status/expirationTimestamp").asString("");
            expires = time.isEmpty() ? Instant.MAX : OffsetDateTime.parse(time).toInstant();
        } catch (RuntimeException e) {
            throw failure("printed no ExecCredential on its standard output");
        }
        if (!answer.path("apiVersion").asString("").equals(exec.getApiVersion())) {
            throw failure("printed no ExecCredential of " + exec.getApiVersion());
        }
        String token = answer.at("/status/token").asString("");
        String certificate = answer.at("/status/clientCertificateData").asString("");
        if (token.isEmpty() && certificate.isEmpty()) {
            throw failure("gave neither a token nor a certificate");
        }
        String key = answer.at("/status/clientKeyData").asString("");
        return new Grant(
                token,
                certificate.isEmpty()
                        ? List.of()
                        : PemKeys.keyManagers("exec's clientCertificateData", certificate, "exec's clientKeyData", key),
                expires);
    }

    private IOException failure(String what) {
        return new IOException(
                "the kubeconfig's exec.command " + InvalidValueException.printable(exec.getCommand()) + " " + what);
    }

    private static <T> List<T> orNone(List<T> list) {
        return Objects.requireNonNullElse(list, List.of());
    }
}
