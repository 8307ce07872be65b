package io.evenkeel.sources.prometheus;

import com.google.common.base.CharMatcher;
import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;

/**
 * Compiles the regular expressions of one query. RE2/J matches in linear time, but sets no bound on compiling, and whoever may
 * annotate a Service can have every worker compile one. So what would exhaust or hang it is refused beforehand.
 */
final class LabelPatterns {
    /** In characters, with counted repetitions written out, as the compiler writes them. */
    private static final int MAX_SIZE = 10_000;

    /** A count can repeat another only if it follows a group, or a quotation that is empty. */
    private static final Pattern COUNT = Pattern.compile("(\\)|\\\\E)?\\{(\\d+),?(\\d*)}");

    private static final Pattern IGNORE_CASE = Pattern.compile("\\(\\?[msU]*i");

    private double size;

    /** Throws a {@link PatternSyntaxException} for one that is malformed or refused. */
    Pattern compile(String text) {
        size += text.length() * repetitions(text);
        if (size > MAX_SIZE) {
            throw new PatternSyntaxException("too large once its counts are written out; use + or *");
        }
        // RE2/J's tables are older than Java's, and it never ends its search for the other cases of some letters.
        if (IGNORE_CASE.matcher(text).find() && (!CharMatcher.ascii().matchesAllOf(text) || text.contains("\\x{"))) {
            throw new PatternSyntaxException("only one in ASCII can ignore case");
        }
        return Pattern.compile(text, Pattern.DOTALL);
    }

    /** An upper bound on how often any part of it is repeated. */
    private static double repetitions(String text) {
        double ofGroups = 1;
        double ofOthers = 1;
        for (Matcher count = COUNT.matcher(text); count.find(); ) {
            double most =
                    Math.max(1, Double.parseDouble(count.group(count.group(3).isEmpty() ? 2 : 3)));
            if (count.group(1) == null) {
                ofOthers = Math.max(ofOthers, most);
            } else {
                ofGroups *= most;
            }
        }
        return ofGroups * ofOthers;
    }
}
