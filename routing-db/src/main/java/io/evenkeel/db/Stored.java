package io.evenkeel.db;

/** A value, and the revision at which it was written. Values written together share a revision. */
public record Stored<T>(T value, long revision) {}
