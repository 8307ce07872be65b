package io.evenkeel.proxy;

import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Applies a limit to each report of a batch, so that it costs only the reports that are past it. */
final class Admission {
    private Admission() {}

    /** Passes on the reports that fit. If any does not, it then throws an {@link OverLimitException} about the first. */
    static void pass(
            List<Report> reports,
            Predicate<Report> fits,
            Consumer<List<Report>> next,
            Function<Report, String> reason) {
        List<Report> admitted = new ArrayList<>(reports.size());
        Report refused = null;
        for (Report report : reports) {
            if (fits.test(report)) {
                admitted.add(report);
            } else if (refused == null) {
                refused = report;
            }
        }
        next.accept(admitted);
        if (refused != null) {
            throw new OverLimitException(reason.apply(refused)
                    + (admitted.isEmpty()
                            ? ""
                            : " (" + admitted.size() + " of the " + reports.size() + " reports were taken)"));
        }
    }
}
