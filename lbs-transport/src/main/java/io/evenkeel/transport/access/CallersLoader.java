package io.evenkeel.transport.access;

import com.google.common.hash.HashCode;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the access file and its token files, again and again. A bad edit of the access file leaves the last good one in force.
 * A token is good only while its file holds it, whatever has become of the other files. Not thread-safe.
 */
final class CallersLoader {
    private final Supplier<AccessFile> read;
    private @Nullable AccessFile lastGood;
    private Map<Path, HashCode> lastTokens = Map.of();

    /** The tokens of one access file, and why some of its token files give none. */
    private record Reading(
            Callers callers, Map<Path, HashCode> tokens, Map<AccessFile.TokenFile, InvalidValueException> unusable) {}

    CallersLoader(Supplier<AccessFile> read) {
        this.read = read;
    }

    /** Only the first call throws, and only if nobody could call: a restart must survive a token that was revoked. */
    Callers load(Consumer<String> complain) {
        AccessFile before = lastGood;
        Reading reading;
        try {
            AccessFile file = read.get();
            reading = readTokens(file);
            requireNoMistake(reading, before);
            lastGood = file;
        } catch (InvalidValueException e) {
            if (before == null) {
                throw e;
            }
            complain.accept("Keeping the last good access file: " + e.getMessage());
            reading = readTokens(before);
        }
        reading.unusable()
                .forEach((file, why) ->
                        complain.accept("A token of " + file.caller().name() + " is refused: " + why.getMessage()));
        lastTokens = reading.tokens();
        return reading.callers();
    }

    /** An unusable token file is a mistake if this edit is the first to name it, and otherwise a revocation. */
    private static void requireNoMistake(Reading reading, @Nullable AccessFile before) {
        boolean nobody = reading.callers().byToken().isEmpty()
                && reading.callers().byCertificate().isEmpty();
        reading.unusable().forEach((file, why) -> {
            if (before == null ? nobody : !before.names(file)) {
                throw why;
            }
        });
    }

    private Reading readTokens(AccessFile file) {
        Reading reading =
                new Reading(new Callers(new HashMap<>(), file.byCertificate()), new HashMap<>(), new HashMap<>());
        List<AccessFile.TokenFile> usable = new ArrayList<>();
        for (AccessFile.TokenFile token : file.tokenFiles()) {
            try {
                reading.tokens().put(token.path(), digest(token));
                usable.add(token);
            } catch (InvalidValueException e) {
                reading.unusable().put(token, token.refusal(e.expected()));
            }
        }
        // A token that two callers have stays with the one that had it.
        usable.sort(Comparator.comparing(token -> !reading.tokens()
                .getOrDefault(token.path(), HashCode.fromInt(0))
                .equals(lastTokens.get(token.path()))));
        for (AccessFile.TokenFile token : usable) {
            Caller other =
                    reading.callers().byToken().putIfAbsent(reading.tokens().get(token.path()), token.caller());
            if (other != null && !other.equals(token.caller())) {
                InvalidValueException clash =
                        token.refusal("credentials of its own, but " + other.name() + " has the same");
                if (lastGood == null) {
                    throw clash;
                }
                reading.unusable().put(token, clash);
            }
        }
        reading.unusable().keySet().forEach(token -> reading.tokens().remove(token.path()));
        return reading;
    }

    private HashCode digest(AccessFile.TokenFile token) {
        try {
            return Callers.digest(Tokens.read(token.place(), token.path()));
        } catch (InvalidValueException e) {
            // Running out of file descriptors must not shut every caller out.
            HashCode last = lastTokens.get(token.path());
            if (last != null
                    && e.getCause() instanceof IOException
                    && Files.isRegularFile(token.path())
                    && Files.isReadable(token.path())) {
                return last;
            }
            throw e;
        }
    }
}
