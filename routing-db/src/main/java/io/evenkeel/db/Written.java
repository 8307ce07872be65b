package io.evenkeel.db;

import java.util.Map;

/** The outcome of writing many values: the revision of each, or why what is stored under its name was left alone. */
public record Written(Map<String, Long> revisions, Map<String, UnreadableValueException> refused) {}
