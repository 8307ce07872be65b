package io.evenkeel.db.store;

import com.google.protobuf.ByteString;

/** A key's value, and the revision of the commit that wrote it. */
public record Entry(ByteString value, long revision) {}
