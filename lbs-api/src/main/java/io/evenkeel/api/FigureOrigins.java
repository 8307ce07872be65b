package io.evenkeel.api;

import java.util.List;

/**
 * Where one of a service's figures comes from.
 *
 * @param origins as in {@link Measurement}s, in order
 * @param having how many endpoints in rotation have the figure now
 * @param lacking how many do not, less the silent, which may have had it
 */
public record FigureOrigins(List<String> origins, int having, int lacking) {}
