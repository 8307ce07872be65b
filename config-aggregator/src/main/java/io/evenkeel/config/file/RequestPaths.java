package io.evenkeel.config.file;

import io.evenkeel.api.InvalidValueException;
import java.util.regex.Pattern;

/** Checks the paths that a worker asks endpoints for. None can name another server, or add a line to the request. */
final class RequestPaths {
    private static final Pattern PATH = Pattern.compile("/(?!/)[!-~&&[^#\\\\]]{0,252}");

    private RequestPaths() {}

    static String require(String field, String text) {
        if (!PATH.matcher(text.strip()).matches()) {
            throw new InvalidValueException(
                    field,
                    text,
                    "a path that starts with one \"/\", of up to 253 ASCII characters with no space, \"#\" or \"\\\";"
                            + " the host is the endpoint's, and the port has a key of its own");
        }
        return text.strip();
    }
}
