package io.evenkeel.control.evidence;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the fractions that a reporter measures less often than it reports, such as a GPU's use beside a fresh CPU. One that
 * has varied, and now stands exactly still while other figures move, is the earlier measurement sent again.
 */
final class SlowFigures {
    private static final List<Figure> FRACTIONS = List.of(Figure.CPU, Figure.GPU, Figure.UTILIZATION);

    /** For each of those, how many more repeats are no news. */
    private final int[] left = new int[FRACTIONS.size()];

    /** What is left of a round's {@code news}. Call it for each round that has any. */
    Load withoutResent(Load news, Load before) {
        Set<Figure> resent = EnumSet.noneOf(Figure.class);
        for (int i = 0; i < left.length; i++) {
            Figure figure = FRACTIONS.get(i);
            if (news.has(figure) && before.has(figure)) {
                boolean same = news.value(figure) == before.value(figure);
                left[i] = same ? Math.max(0, left[i] - 1) : Evidence.RESENDS + 1;
                // A saturated CPU reads the same every time, and must be relieved.
                if (same && left[i] > 0 && (figure != Figure.CPU || news.value(figure) < 1)) {
                    resent.add(figure);
                }
            }
        }
        return resent.isEmpty() ? news : Load.of(figure -> resent.contains(figure) ? Double.NaN : news.value(figure));
    }
}
