package io.evenkeel.client;

import io.grpc.Status;

/** Tells the failures that are a server's doing from those that any server would have answered. */
public final class ServerFaults {
    private ServerFaults() {}

    public static boolean isServerFault(Status status) {
        return switch (status.getCode()) {
            case UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE, DATA_LOSS ->
                true;
            default -> false;
        };
    }
}
