package io.evenkeel.core.worker;

import com.google.protobuf.ByteString;

/**
 * What a service's loop has learned beyond its published table, for another process to carry on from.
 *
 * @param revision of the table that it goes with; 0 if none was stored
 */
public record Checkpoint(String service, long revision, ByteString state) {}
