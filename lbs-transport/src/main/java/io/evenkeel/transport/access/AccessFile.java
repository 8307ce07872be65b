package io.evenkeel.transport.access;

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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The {@code --access} file: who the callers are, and where their tokens are kept. */
record AccessFile(List<TokenFile> tokenFiles, Map<String, Caller> byCertificate) {
    /** {@code place} is the access file and the field that name it. */
    record TokenFile(String place, String written, Path path, Caller caller) {
        /** Someone may have pasted a token in place of its file's name. */
        InvalidValueException refusal(String expected) {
            return new InvalidValueException(
                    place, written.length() < Tokens.MIN_LENGTH || Files.exists(path) ? written : "***", expected);
        }
    }

    static AccessFile read(Path file) {
        Document document = Document.parse(SecretFiles.bytes("--access", file));
        AccessFile policy = new AccessFile(new ArrayList<>(), new HashMap<>());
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
                    first.value().length() < Tokens.MIN_LENGTH ? first.value() : "***",
                    first.expected());
        }
        return policy;
    }

    boolean names(TokenFile token) {
        return tokenFiles.stream()
                .anyMatch(known -> known.path().equals(token.path())
                        && known.caller().name().equals(token.caller().name()));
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
            path.as((field, text) -> new TokenFile(file + ": " + field, text, sibling(file, field, text), caller))
                    .ifPresent(tokenFiles::add);
        }
        for (Value identity : certificate.oneOrMany()) {
            identity.text().ifPresent(name -> claim(name, caller, identity));
        }
    }

    private static Caller caller(Fields fields) {
        Set<Right> rights =
                fields.get("rights").required("a list of read, report, report_calls and operate").oneOrMany().stream()
                        .flatMap(right -> right.keyword(Right.class).stream())
                        .collect(Collectors.toSet());
        Value services = fields.get("services");
        if (rights.contains(Right.REPORT) || rights.contains(Right.REPORT_CALLS)) {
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

    private void claim(String certificate, Caller caller, Value where) {
        Caller other = byCertificate.putIfAbsent(certificate, caller);
        if (other != null && !other.equals(caller)) {
            where.reject("credentials of its own, but " + other.name() + " has the same");
        }
    }
}
