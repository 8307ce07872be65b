package io.evenkeel.app.admin.api;

import io.evenkeel.api.Limits;
import io.evenkeel.api.Report;
import io.evenkeel.proxy.ReportJson;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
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
        receiver.accept(reports);
        return ApiResponse.json(202, Map.of("accepted", reports.size()));
    }
}
