package io.evenkeel.db;

import io.evenkeel.api.memory.MemoryCosts;
import java.io.IOException;

/** Turns the values of a folder into bytes and back. The folder adds the format number, a checksum and compression. */
public interface Codec<T> {
    /** The format that {@link #encode} writes, from 1. Raise it when an earlier release would misread the bytes. */
    int format();

    byte[] encode(T value);

    /** The most heap that {@link #decode} takes for each byte. */
    default long parsingFactor() {
        return MemoryCosts.PARSING_FACTOR;
    }

    /** Reads any format up to {@link #format()}. If it throws, the value counts as damaged. */
    T decode(int format, byte[] bytes) throws IOException;
}
