package io.evenkeel.sources;

/** Lasts through every outage of its source, until it is closed. Closing does not block. */
@FunctionalInterface
public interface SourceSubscription extends AutoCloseable {
    /** What a source gives for a service that is not its own. */
    SourceSubscription NONE = () -> {};

    @Override
    void close();
}
