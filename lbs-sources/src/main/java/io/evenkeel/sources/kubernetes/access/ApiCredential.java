package io.evenkeel.sources.kubernetes.access;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import io.fabric8.kubernetes.api.model.AuthInfo;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import okhttp3.Credentials;
import okhttp3.Headers;
import org.jspecify.annotations.Nullable;

/**
 * What a kubeconfig's user shows to the API server.
 *
 * @param keys for a client certificate; empty if there is none
 */
record ApiCredential(Headers headers, List<KeyManager> keys, Instant expires) {
    static final ApiCredential NONE = new ApiCredential(Headers.of(), List.of(), Instant.MAX);

    /** Files are read again this often, as by Kubernetes' own clients. The kubelet replaces a token well before it expires. */
    private static final Duration FILE_LIFETIME = Duration.ofMinutes(1);

    private static final Escaper HEADER_NAME = new PercentEscaper("-_.", false);

    /** Runs the user's credential plugin, if it has one and no other credentials. */
    static ApiCredential of(Kubeconfig config) throws IOException {
        ApiCredential stated = withoutPlugin(config);
        if (!needsPlugin(config.user())) {
            return stated;
        }
        ExecPlugin.Grant grant = new ExecPlugin(config).run();
        Headers.Builder headers = stated.headers.newBuilder();
        if (!grant.token().isEmpty()) {
            add(headers, "exec's token", "Authorization", "Bearer " + grant.token());
        }
        return new ApiCredential(headers.build(), grant.keys(), grant.expires());
    }

    /** Throws for all that can be known to be wrong without running anything. */
    static void check(Kubeconfig config) throws UnusableFieldException {
        var unused = withoutPlugin(config);
        if (needsPlugin(config.user())) {
            new ExecPlugin(config).check();
        }
    }

    private static ApiCredential withoutPlugin(Kubeconfig config) throws UnusableFieldException {
        AuthInfo user = config.user();
        Headers.Builder headers = impersonation(user);
        String token = token(config);
        if (!token.isEmpty() && !isNullOrEmpty(user.getUsername())) {
            throw new UnusableFieldException("token", "or username, and not both");
        } else if (!token.isEmpty()) {
            add(headers, "token", "Authorization", "Bearer " + token);
        } else if (!isNullOrEmpty(user.getUsername())) {
            headers.add("Authorization", Credentials.basic(user.getUsername(), nullToEmpty(user.getPassword()), UTF_8));
        }
        Optional<String> certificate =
                config.content("client-certificate", user.getClientCertificate(), user.getClientCertificateData());
        List<KeyManager> keys = certificate.isEmpty()
                ? List.of()
                : PemKeys.keyManagers(
                        "client-certificate",
                        certificate.get(),
                        "client-key",
                        config.content("client-key", user.getClientKey(), user.getClientKeyData())
                                .orElse(""));
        return new ApiCredential(headers.build(), keys, Instant.now().plus(FILE_LIFETIME));
    }

    private static boolean needsPlugin(AuthInfo user) {
        return user.getExec() != null
                && isNullOrEmpty(user.getToken())
                && isNullOrEmpty(user.getTokenFile())
                && isNullOrEmpty(user.getUsername())
                && isNullOrEmpty(user.getClientCertificate())
                && isNullOrEmpty(user.getClientCertificateData());
    }

    /** The file wins, and {@code token} stands in while it cannot be read. */
    private static String token(Kubeconfig config) throws UnusableFieldException {
        String stated = nullToEmpty(config.user().getToken()).strip();
        String file = config.user().getTokenFile();
        try {
            String read =
                    isNullOrEmpty(file) ? "" : config.text("tokenFile", file).strip();
            return read.isEmpty() ? stated : read;
        } catch (UnusableFieldException e) {
            if (stated.isEmpty()) {
                throw e;
            }
            return stated;
        }
    }

    private static Headers.Builder impersonation(AuthInfo user) throws UnusableFieldException {
        Headers.Builder headers = new Headers.Builder();
        add(headers, "as-uid", "Impersonate-Uid", user.getAsUid());
        addAll(headers, "as-groups", "Impersonate-Group", user.getAsGroups());
        if (user.getAsUserExtra() != null) {
            for (Map.Entry<String, ? extends List<String>> extra :
                    user.getAsUserExtra().entrySet()) {
                addAll(
                        headers,
                        "as-user-extra",
                        "Impersonate-Extra-" + HEADER_NAME.escape(extra.getKey()),
                        extra.getValue());
            }
        }
        if (isNullOrEmpty(user.getAs()) && headers.build().size() > 0) {
            throw new UnusableFieldException("as", "beside as-uid, as-groups or as-user-extra");
        }
        add(headers, "as", "Impersonate-User", user.getAs());
        return headers;
    }

    private static void addAll(Headers.Builder headers, String field, String name, @Nullable List<String> values)
            throws UnusableFieldException {
        for (String value : values == null ? List.<String>of() : values) {
            add(headers, field, name, value);
        }
    }

    private static void add(Headers.Builder headers, String field, String name, @Nullable String value)
            throws UnusableFieldException {
        if (!isNullOrEmpty(value)) {
            if (value.chars().anyMatch(Character::isISOControl)) {
                throw new UnusableFieldException(field, "on one line");
            }
            headers.addUnsafeNonAscii(name, value);
        }
    }
}
