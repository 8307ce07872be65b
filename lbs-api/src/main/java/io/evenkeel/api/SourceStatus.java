package io.evenkeel.api;

/**
 * What a source of load has to say of its work for one service, in an operator's words.
 *
 * @param origin as in its {@link Measurement}s
 * @param detail what it reads, or why it cannot
 * @param remedy the step that would mend it; empty if all is well
 */
public record SourceStatus(String origin, String detail, String remedy) {}
