package io.evenkeel.db;

/** A watch or a membership. It lasts through every outage, until it or its routing DB is closed. */
public interface StoreSubscription extends AutoCloseable {
    @Override
    void close();
}
