package io.evenkeel.sources.prometheus;

import io.evenkeel.api.InvalidValueException;
import java.io.IOException;

/** A page is not in Prometheus's format. The message quotes it, so it is only for those who may read that page. */
public final class MalformedLineException extends IOException {
    MalformedLineException(String line, String expected) {
        super("the line \"" + InvalidValueException.printable(line) + "\" lacks " + expected);
    }
}
