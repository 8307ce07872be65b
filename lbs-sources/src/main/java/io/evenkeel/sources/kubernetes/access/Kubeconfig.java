package io.evenkeel.sources.kubernetes.access;

import static com.google.common.base.Strings.isNullOrEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import com.google.common.io.CharStreams;
import io.evenkeel.api.yaml.Document;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.Config;
import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.core.JacksonException;

/** One context of a kubeconfig. Paths in it are relative to {@code file}. */
record Kubeconfig(Path file, String context, Cluster cluster, AuthInfo user) {
    private static final KubernetesSerialization MODEL = new KubernetesSerialization();

    static Kubeconfig readCurrentContext(Path file) throws UnusableFieldException {
        Config all = parse(file);
        return select(file, all, String.valueOf(all.getCurrentContext()));
    }

    /**
     * The same context as the file has it now, since tools write fresh credentials into it. One that is gone, half written or
     * for another server changes nothing.
     */
    Kubeconfig reread() {
        try {
            Kubeconfig now = Files.isRegularFile(file) ? select(file, parse(file), context) : this;
            return Objects.equals(now.cluster.getServer(), cluster.getServer()) ? now : this;
        } catch (UnusableFieldException e) {
            return this;
        }
    }

    /** What a field such as {@code client-key} names, or what {@code client-key-data} holds. */
    Optional<String> content(String field, @Nullable String path, @Nullable String base64)
            throws UnusableFieldException {
        if (isNullOrEmpty(base64)) {
            return isNullOrEmpty(path) ? Optional.empty() : Optional.of(text(field, path));
        }
        if (!isNullOrEmpty(path)) {
            throw new UnusableFieldException(field, "or " + field + "-data, and not both");
        }
        try {
            return Optional.of(new String(Base64.getDecoder().decode(base64.replaceAll("\\s", "")), UTF_8));
        } catch (IllegalArgumentException e) {
            throw new UnusableFieldException(field + "-data", "in base64");
        }
    }

    Optional<String> authority() throws UnusableFieldException {
        return content(
                "certificate-authority", cluster.getCertificateAuthority(), cluster.getCertificateAuthorityData());
    }

    String text(String field, String path) throws UnusableFieldException {
        try {
            return read(file.resolveSibling(path));
        } catch (IOException | InvalidPathException e) {
            throw new UnusableFieldException(field, "to name a file that can be read");
        }
    }

    /** Its parts hold secrets. */
    @Override
    public String toString() {
        return file.toString();
    }

    static Kubeconfig select(Path file, Config all, String name) throws UnusableFieldException {
        Context context = named(all.getContexts(), NamedContext::getName, name)
                .map(NamedContext::getContext)
                .orElseThrow(() -> new UnusableFieldException("current-context", "to name one of its contexts"));
        Cluster cluster = named(all.getClusters(), NamedCluster::getName, context.getCluster())
                .map(NamedCluster::getCluster)
                .orElseThrow(() -> new UnusableFieldException("the context's cluster", "to name one of its clusters"));
        // kubectl too goes on without a user that the file lacks, which suits a server behind `kubectl proxy`.
        AuthInfo user = named(all.getUsers(), NamedAuthInfo::getName, context.getUser())
                .map(NamedAuthInfo::getUser)
                .orElseGet(AuthInfo::new);
        return new Kubeconfig(file, name, cluster, user);
    }

    private static <T> Optional<T> named(@Nullable List<T> all, Function<T, String> nameOf, @Nullable String name) {
        return Objects.requireNonNullElse(all, List.<T>of()).stream()
                .filter(each -> each != null && Objects.equals(nameOf.apply(each), name))
                .findFirst();
    }

    private static Config parse(Path file) throws UnusableFieldException {
        String text;
        try {
            text = read(file);
        } catch (IOException e) {
            throw new UnusableFieldException("a file", "of text that can be read, of at most 8 MiB");
        }
        // The core schema has merge keys. JSON may be indented with tabs, which YAML may not.
        LoadSettings settings = LoadSettings.builder()
                .setSchema(new CoreSchema())
                .setAllowDuplicateKeys(true)
                .setCodePointLimit(Document.MAX_BYTES)
                .build();
        try {
            Object yaml = new Load(settings)
                    .loadAllFromString(text.stripLeading().startsWith("{") ? text.replace('\t', ' ') : text)
                    .iterator()
                    .next();
            return MODEL.convertValue(Objects.requireNonNullElse(yaml, Map.of()), Config.class);
        } catch (RuntimeException | StackOverflowError e) {
            throw new UnusableFieldException("a kubeconfig", "in YAML or JSON" + placeOf(e));
        }
    }

    private static String placeOf(Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof MarkedYamlEngineException yaml
                    && yaml.getProblemMark().isPresent()) {
                return "; see line " + (yaml.getProblemMark().get().getLine() + 1);
            }
            if (cause instanceof JacksonException json && !json.getPath().isEmpty()) {
                return json.getPath().stream()
                        .map(JacksonException.Reference::getPropertyName)
                        .filter(Objects::nonNull)
                        .collect(Collectors.joining(".", "; see the value of ", ""));
            }
        }
        return "";
    }

    private static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(Document.MAX_BYTES);
            if (in.read() >= 0) {
                throw new IOException("too long");
            }
            return CharStreams.toString(new YamlUnicodeReader(new ByteArrayInputStream(bytes)));
        }
    }
}
