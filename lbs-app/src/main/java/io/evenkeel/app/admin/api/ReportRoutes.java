package io.evenkeel.app.admin.api;

import io.evenkeel.api.Limits;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.proxy.ReportJson;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Request;
import io.evenkeel.transport.http.Response;
import io.evenkeel.transport.http.Route;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** {@code POST /v1/reports}. */
public record ReportRoutes(Consumer<List<Report>> intake) {
    public List<Route> all() {
        return List.of(Route.post("/v1/reports", Right.REPORT, Limits.REPORT_REQUEST_BYTES, this::take));
    }

    private Response take(Request request) {
        List<Report> reports = ReportJson.read(request.body().newInput());
        reports.forEach(report -> request.caller().requireReportFor(report.service()));
        try {
            intake.accept(reports);
        } catch (OverLimitException e) {
            throw new HttpError(429, String.valueOf(e.getMessage()));
        }
        return Response.json(202, Map.of("accepted", reports.size()));
    }
}
