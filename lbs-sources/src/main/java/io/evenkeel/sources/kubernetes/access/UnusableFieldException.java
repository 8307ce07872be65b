package io.evenkeel.sources.kubernetes.access;

import java.io.IOException;

/** A field of a kubeconfig that cannot be followed. The message completes the sentence "expected …". */
final class UnusableFieldException extends IOException {
    /** {@code requirement} goes on from the field's name, as in "to be a URL". */
    UnusableFieldException(String field, String requirement) {
        super(field + " " + requirement);
    }
}
