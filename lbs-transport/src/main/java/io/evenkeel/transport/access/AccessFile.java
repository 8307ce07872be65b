package io.evenkeel.transport.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.secrets.SecretFiles;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.api.yaml.Value;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The {@code --access} file: who the callers are. Tokens are kept as digests, so a look-up's timing tells nothing about
 * them and no dump of this object shows one.
 */
record AccessFile(Map<HashCode, Caller> byToken, Map<String, Caller> byCertificate) {
    static AccessFile read(Path file) {
        Document document = Document.parse(SecretFiles.bytes("--access", file));
        AccessFile policy = new AccessFile(new HashMap<>(), new HashMap<>());
        for (Value item : document.root()
                .fields("callers")
                .get("callers")
                .required("a list of callers")
                .list()) {
            policy.add(item, file);
        }
        if (!document.problems().isEmpty()) {
            Problem first = document.problems().get(0);
            throw new InvalidValueException(
                    file + ":" + first.line() + (first.field().isEmpty() ? "" : ": " + first.field()),
                    // Someone may have pasted a token where it does not belong, or named a token file as this one.
                    first.value().length() < Tokens.MIN_LENGTH || namesAFile(file, first) ? first.value() : "***",
                    first.expected());
        }
        return policy;
    }

    private static boolean namesAFile(Path file, Problem problem) {
        try {
            return problem.field().contains(".token_file") && Files.exists(file.resolveSibling(problem.value()));
        } catch (InvalidPathException e) {
            return false;
        }
    }

    Optional<Caller> forToken(String token) {
        return Optional.ofNullable(byToken.get(digest(token)));
    }

    Optional<Caller> forCertificate(List<String> identities) {
        return identities.stream()
                .filter(byCertificate::containsKey)
                .findFirst()
                .map(byCertificate::get);
    }

    private void add(Value item, Path file) {
        Fields fields = item.fields("name", "token_file", "certificate", "rights", "services");
        Caller caller = caller(fields);
        Value token = fields.get("token_file");
        Value certificate = fields.get("certificate");
        if (token.isAbsent() && certificate.isAbsent()) {
            item.reject("no credentials", "a token_file or a certificate");
        }
        // A list lets an old and a new token overlap.
        for (Value path : token.oneOrMany()) {
            path.as((field, text) -> digest(Tokens.read(field, sibling(file, field, text))))
                    .ifPresent(digest -> claim(byToken, digest, caller, path));
        }
        for (Value identity : certificate.oneOrMany()) {
            identity.text().ifPresent(name -> claim(byCertificate, name, caller, identity));
        }
    }

    private static Caller caller(Fields fields) {
        Set<Right> rights = fields.get("rights").required("a list of read, report and operate").oneOrMany().stream()
                .flatMap(right -> right.keyword(Right.class).stream())
                .collect(Collectors.toSet());
        Value services = fields.get("services");
        if (rights.contains(Right.REPORT)) {
            services.required("the services that it may report for; [\"*\"] for all");
        } else if (!services.isAbsent()) {
            services.reject("a list", "none: it limits only the right to report, which this caller lacks");
        }
        return new Caller(
                fields.get("name")
                        .required("a name for the caller")
                        .as(Names::requireName)
                        .orElse(""),
                rights,
                services.oneOrMany().stream()
                        .flatMap(service -> service.as(AccessFile::pattern).stream())
                        .toList());
    }

    private static String pattern(String field, String text) {
        if (!text.equals("*") && !Names.isName(text.endsWith("*") ? text.substring(0, text.length() - 1) : text)) {
            throw new InvalidValueException(field, text, "a service's name, or the start of one followed by *");
        }
        return text;
    }

    private static Path sibling(Path file, String field, String path) {
        try {
            return file.resolveSibling(path);
        } catch (InvalidPathException e) {
            throw new InvalidValueException(field, path, "the path of a file");
        }
    }

    private static <K> void claim(Map<K, Caller> callers, K credential, Caller caller, Value where) {
        Caller other = callers.putIfAbsent(credential, caller);
        if (other != null && !other.equals(caller)) {
            where.reject("credentials of its own, but " + other.name() + " has the same");
        }
    }

    private static HashCode digest(String token) {
        return Hashing.sha256().hashString(token, UTF_8);
    }
}
