package io.evenkeel.api.yaml;

import com.google.common.base.Ascii;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;

/** Matches what was typed against the words that are known. */
public final class Spelling {
    private static final int LONGEST_WORD = 253;

    private Spelling() {}

    /** The known word that differs from this one at most in letter case and in {@code _}, {@code -} or spaces. */
    static Optional<String> same(String typed, Collection<String> known) {
        String folded = fold(typed);
        return known.contains(typed)
                ? Optional.of(typed)
                : known.stream().filter(word -> fold(word).equals(folded)).findFirst();
    }

    /** The known word that was probably meant: a few slips away, or one that begins alike. */
    public static Optional<String> nearest(String typed, Collection<String> known) {
        if (typed.length() > LONGEST_WORD) {
            return Optional.empty();
        }
        String folded = fold(typed);
        return known.stream()
                .filter(word -> isNear(folded, fold(word)))
                .min(Comparator.<String>comparingInt(word -> distance(folded, fold(word)))
                        .thenComparing(Comparator.naturalOrder()));
    }

    private static boolean isNear(String typed, String word) {
        if (Math.min(typed.length(), word.length()) >= 3 && (word.startsWith(typed) || typed.startsWith(word))) {
            return true;
        }
        int slips = (word.length() + 1) / 3;
        return Math.abs(typed.length() - word.length()) <= slips && distance(typed, word) <= slips;
    }

    private static String fold(String word) {
        return Ascii.toLowerCase(word.strip()).replace("_", "").replace("-", "").replace(" ", "");
    }

    /** Edit distance, where swapping two neighbours is one edit. */
    private static int distance(String a, String b) {
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }
}
