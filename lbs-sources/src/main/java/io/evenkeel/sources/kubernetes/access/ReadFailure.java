package io.evenkeel.sources.kubernetes.access;

import com.google.common.base.Throwables;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.InterruptedIOException;

/** Why a part of the cluster could not be read, and what would mend it. Both are clauses for an operator. */
public final class ReadFailure extends IOException {
    private final String remedy;

    public ReadFailure(String cause, String remedy) {
        super(cause);
        this.remedy = remedy;
    }

    /** For a failure that has no remedy of its own. {@code subject} is what was to be read. */
    public static ReadFailure of(String subject, Exception failure, String remedy) {
        if (failure instanceof ReadFailure known) {
            return known;
        }
        boolean late = Throwables.getCausalChain(failure).stream().anyMatch(InterruptedIOException.class::isInstance);
        String reason = String.valueOf(Throwables.getRootCause(failure).getMessage());
        return new ReadFailure(
                subject + (late ? " gives no answer" : " cannot be read: " + InvalidValueException.printable(reason)),
                remedy);
    }

    /** The cluster's RBAC lacks this, as it does after an upgrade that left the roles alone. */
    public static ReadFailure forbidden(String right) {
        return new ReadFailure(
                "the worker may not " + right,
                "grant `" + right + "`, as the chart and deploy/kubernetes/rbac.yaml do");
    }

    public String remedy() {
        return remedy;
    }
}
