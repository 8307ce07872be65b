package io.evenkeel.core.squeeze;

import com.google.common.base.Ascii;
import io.evenkeel.control.squeeze.Squeeze;
import io.evenkeel.control.squeeze.SqueezeStep;
import io.evenkeel.proto.v1.SqueezeReport;
import java.util.Optional;
import java.util.function.DoubleConsumer;

/** Puts a test into words, and into the message that the API shows. */
final class SqueezeReports {
    private SqueezeReports() {}

    static SqueezeReport.Builder of(Squeeze test) {
        SqueezeReport.Builder report = SqueezeReport.newBuilder()
                .setPhase(word(test.phase()))
                .setAddress(test.address().toString())
                .setFactor(test.factor())
                .setRequestsFrom(test.isCountedByClients() ? "clients" : "endpoints")
                .setFailedShare(test.failedShare());
        for (SqueezeStep step : test.steps()) {
            SqueezeReport.Step.Builder shown = report.addStepsBuilder()
                    .setFactor(step.factor())
                    .setSeconds(step.seconds())
                    .setEndpoint(of(step.endpoint()))
                    .setOthers(of(step.others()));
            Optional.ofNullable(step.sign()).map(SqueezeReports::word).ifPresent(shown::setSign);
        }
        test.knee().ifPresent(knee -> {
            SqueezeReport.Limit.Builder limit = report.getLimitBuilder()
                    .setRps(knee.rps())
                    .setSign(word(knee.sign()))
                    .setConfirmed(knee.confirmed());
            ifKnown(knee.load(), limit::setLoad);
        });
        return test.phase() == Squeeze.Phase.ENDED
                ? report.setOutcome(test.outcome()).setAborted(test.wasAborted())
                : report;
    }

    /** A sentence for the log. */
    static String ending(Squeeze test) {
        return "The squeeze test of " + test.address()
                + test.knee()
                        .map(knee -> " found its limit at " + Math.round(knee.rps()) + " requests a second: ")
                        .orElse(" ended without a limit: ")
                + test.outcome() + ".";
    }

    private static SqueezeReport.Measured.Builder of(SqueezeStep.Measured figures) {
        SqueezeReport.Measured.Builder shown = SqueezeReport.Measured.newBuilder();
        ifKnown(figures.rps(), shown::setRps);
        ifKnown(figures.load(), shown::setLoad);
        ifKnown(figures.latency(), shown::setLatencySeconds);
        ifKnown(figures.failureRate(), shown::setErrorRate);
        return shown;
    }

    private static void ifKnown(double figure, DoubleConsumer field) {
        if (Double.isFinite(figure)) {
            field.accept(figure);
        }
    }

    private static String word(Enum<?> constant) {
        return Ascii.toLowerCase(constant.name());
    }
}
