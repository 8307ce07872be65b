package io.evenkeel.app.admin.api;

import io.evenkeel.api.Limits;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.proxy.ReportJson;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** {@code POST /v1/reports}. */
public record ReportRoutes(Consumer<List<Report>> receiver) {
    public List<Route> all() {
        return List.of(Route.post("/v1/reports", Right.REPORT, Limits.REPORT_REQUEST_BYTES, this::take));
    }

    private ApiResponse take(ApiRequest request) {
        List<Report> reports = ReportJson.read(request.body().newInput());
        reports.forEach(report -> request.caller().requireReportFor(report.service()));
        try {
            receiver.accept(reports);
        } catch (OverLimitException e) {
            throw new HttpError(429, String.valueOf(e.getMessage()));
        }
        return ApiResponse.json(202, Map.of("accepted", reports.size()));
    }
}
