package io.evenkeel.core.worker;

import io.evenkeel.api.Figure;
import io.evenkeel.api.FigureOrigins;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.proto.v1.FigureStatus;
import io.evenkeel.proto.v1.LoadSourceStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Says where each of a service's figures comes from, and the one step that would add each that is missing. */
final class FigureSources {
    private FigureSources() {}

    /** Has each figure that some endpoint gives, and each that the service's weights could use. */
    static List<FigureStatus> of(
            ServiceConfig config, Function<Figure, FigureOrigins> origins, List<SourceStatus> sources) {

        List<FigureStatus> figures = new ArrayList<>();
        for (Figure figure : Figure.ALL) {
            FigureOrigins known = origins.apply(figure);
            boolean wanted = !config.isStatic()
                    && !(known.having() == 0 && isOptional(figure, config))
                    && (figure == Figure.RPS
                            || figure == Figure.EPS
                            || config.metrics().stream().anyMatch(metric -> metric.figure() == figure));
            FigureStatus.Builder status = FigureStatus.newBuilder()
                    .setFigure(figure.toString())
                    .addAllOrigins(known.origins())
                    .setEndpoints(known.having());
            if (wanted && known.lacking() > 0) {
                status.setNextStep(
                        known.having() > 0
                                ? "Have the other endpoints give it in the same way."
                                : step(figure, config, sources));
            }
            if (wanted || known.having() > 0) {
                figures.add(status.build());
            }
        }
        return figures;
    }

    static LoadSourceStatus describe(SourceStatus source) {
        LoadSourceStatus.Builder status =
                LoadSourceStatus.newBuilder().setOrigin(source.origin()).setDetail(source.detail());
        return (source.remedy().isEmpty() ? status : status.setRemedy(source.remedy())).build();
    }

    /** {@code scrape} adds utilization to the metrics in case the pages are a model server's. Others need only CPU. */
    private static boolean isOptional(Figure figure, ServiceConfig config) {
        return figure == Figure.UTILIZATION
                && config.metrics().contains(Metric.CPU)
                && config.scrape().isPresent();
    }

    private static String step(Figure figure, ServiceConfig config, List<SourceStatus> sources) {
        boolean ofCalls = figure == Figure.RPS || figure == Figure.EPS || figure == Figure.INFLIGHT;
        Optional<String> remedy = sources.stream()
                .filter(source -> source.origin().equals(Measurement.CLIENTS_ORIGIN) == ofCalls)
                .map(SourceStatus::remedy)
                .filter(text -> !text.isEmpty())
                .findFirst();
        if (remedy.isPresent()) {
            return Trouble.sentence(remedy.get());
        }
        if (ofCalls && sources.stream().anyMatch(source -> source.origin().equals(Measurement.CLIENTS_ORIGIN))) {
            return "Its clients report no call to any single endpoint. In a large service, set `subset`, or have the servers report.";
        }
        if (ofCalls) {
            return "Call it through clients set up by `evenkeel bootstrap envoy` or `evenkeel bootstrap grpc`, which report their calls.";
        }
        if (!config.hasList()) {
            return "Add `" + figure + "` to its endpoints' reports, as `evenkeel agent` can.";
        }
        return figure == Figure.CPU && config.scrape().isEmpty()
                ? "Add `scrape: true` to its settings, to read its servers' Prometheus pages."
                : "Give its settings a query for it, as `scrape: {" + figure + ": QUERY}`.";
    }
}
