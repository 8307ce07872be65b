package io.evenkeel.sources;

import io.evenkeel.api.trouble.Trouble;
import java.util.List;

/** Lasts through every outage of its source, until it is closed. Closing does not block. */
@FunctionalInterface
public interface SourceSubscription extends AutoCloseable {
    /** What a source gives for a service that is not its own. */
    SourceSubscription NONE = () -> {};

    /** What is wrong now with the service, as this source sees it. It is asked every round, so it must be cheap. */
    default List<Trouble> troubles() {
        return List.of();
    }

    @Override
    void close();
}
