package io.evenkeel.api.trouble;

import com.google.common.base.Ascii;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads troubles as they travel between processes. */
public final class Troubles {
    private static final List<String> SEVERITIES = Stream.of(Severity.values())
            .map(each -> Ascii.toLowerCase(each.name()))
            .toList();

    /** Equals keep their order, so a cause that is listed before its effects stays there. */
    public static final Comparator<TroubleStatus> WORST_FIRST =
            Comparator.comparing(trouble -> SEVERITIES.indexOf(trouble.getSeverity()));

    private Troubles() {}

    /** The same for as long as one trouble lasts, and in every process that sees it. */
    public static List<String> identity(TroubleStatus trouble) {
        return List.of(trouble.getKind(), trouble.getService(), trouble.getSubject());
    }

    public static boolean is(TroubleKind kind, TroubleStatus trouble) {
        return trouble.getKind().equals(kind.word());
    }

    public static boolean isNotice(TroubleStatus trouble) {
        return trouble.getSeverity().equals("notice");
    }

    public static String title(String kind) {
        return kind.replace('_', ' ');
    }

    /** Its cause, and then a line for each thing affected. */
    public static String description(TroubleStatus trouble) {
        StringBuilder text = new StringBuilder(trouble.getCause());
        if (trouble.getAffectedList().stream()
                .anyMatch(item -> !item.getDetail().isEmpty())) {
            trouble.getAffectedList().forEach(item -> text.append('\n').append(line(item)));
        } else if (trouble.getAffectedCount() > 0) {
            text.append(trouble.getAffectedList().stream()
                    .map(Troubles::line)
                    .collect(Collectors.joining(", ", "\nAffected: ", ".")));
        }
        int unnamed = trouble.getTotalAffected() - trouble.getAffectedCount();
        return unnamed > 0 ? text + "\nAnd " + unnamed + " more." : text.toString();
    }

    public static String line(TroubleStatus.AffectedItem item) {
        return item.getDetail().isEmpty() ? item.getName() : item.getName() + ": " + item.getDetail();
    }

    /** All of its words. */
    public static String text(TroubleStatus trouble) {
        return (description(trouble) + "\n" + (trouble.getMeanwhile() + " " + trouble.getNextStep()).strip()).strip();
    }
}
