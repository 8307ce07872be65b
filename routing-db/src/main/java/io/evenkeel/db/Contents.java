package io.evenkeel.db;

import java.util.SortedMap;

/** What a folder holds, by name. An unreadable value exists: it must not be taken for deleted. */
public record Contents<T>(
        SortedMap<String, Stored<T>> values, SortedMap<String, UnreadableValueException> unreadable) {}
