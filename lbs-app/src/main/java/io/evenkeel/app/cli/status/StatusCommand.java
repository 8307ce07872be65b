package io.evenkeel.app.cli.status;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Names;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.Printer;
import io.evenkeel.app.cli.TextTable;
import io.evenkeel.app.cli.remote.HttpOptions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code evenkeel status}. Trouble comes last, where a long table cannot scroll it away. */
@Command(name = "status", description = "Show how level each service is, or one service's endpoints, and any trouble.")
public final class StatusCommand implements Runnable {
    @Parameters(arity = "0..1", paramLabel = "SERVICE", description = "Default: all of them, worst first.")
    private @Nullable String service;

    @Mixin
    private Printer out = new Printer();

    @Mixin
    private HttpOptions server = new HttpOptions();

    @Override
    public void run() {
        String uri = service == null ? "/v1/status" : "/v1/status/" + Names.requireName("SERVICE", service);

        JsonNode status = server.get(uri);
        out.print(status, service == null ? () -> datacenter(status) : () -> service(status));
    }

    private void datacenter(JsonNode status) {
        List<String> troubles = texts(status.path("troubles"));
        TextTable services =
                new TextTable("SERVICE", ">MAX/AVG", ">P95/AVG", ">ENDPOINTS", ">SILENT", "STRATEGY", "OWNER", "NOTE");
        for (JsonNode service : status.path("services")) {
            String name = service.path("service").asText();
            services.add(
                    name,
                    Formats.fixed(service.path("max_over_avg"), 2),
                    Formats.fixed(service.path("p95_over_avg"), 2),
                    Integer.toString(service.path("states")
                            .valueStream()
                            .mapToInt(JsonNode::asInt)
                            .sum()),
                    service.at("/states/silent").asText(),
                    Formats.strategy(service.path("strategy")),
                    service.path("owner").asText(),
                    note(service));
            texts(service.path("troubles")).forEach(trouble -> troubles.add(name + ": " + trouble));
        }
        out.line(
                status.path("services").isEmpty()
                        ? "No services yet. One exists once an endpoint reports, or its file lists one."
                        : services.toString());

        TextTable workers = new TextTable("WORKER", "ADDRESS", ">SERVICES", ">STREAMS", ">REFUSING");
        for (JsonNode worker : status.path("workers")) {
            workers.add(
                    worker.path("name").asText(),
                    worker.path("address").asText(),
                    worker.path("services").asText(),
                    worker.path("streams").asText(),
                    worker.path("refusing").asText());
        }
        out.line("\n" + workers);
        troubles(troubles);
    }

    private static String note(JsonNode service) {
        if (service.path("troubles").isEmpty()) {
            return service.path("holding").asText();
        }
        int suspects = service.path("suspects").asInt();
        return (suspects > 0 ? Formats.count(suspects, "suspect") + "; " : "") + "trouble, see below";
    }

    private void service(JsonNode status) {
        String metric = status.at("/load/metric").asText("load");
        TextTable endpoints = new TextTable(
                "ADDRESS", "HOST", "ZONE", "STATE", ">WEIGHT", ">LOAD", ">RPS", ">EPS", ">REPORTED", "NOTE");
        status.path("endpoints")
                .valueStream()
                .sorted(Comparator.comparingDouble(
                        endpoint -> -endpoint.path("load").asDouble(-1)))
                .forEach(endpoint -> endpoints.add(
                        endpoint.path("address").asText(),
                        endpoint.path("hostname").asText(),
                        endpoint.path("zone").asText(),
                        endpoint.path("state").asText(),
                        endpoint.path("weight").asText(),
                        Formats.load(metric, endpoint.path("load")),
                        Formats.fixed(endpoint.path("rps"), 1),
                        Formats.fixed(endpoint.path("eps"), 1),
                        Formats.age(endpoint.path("report_age_seconds")),
                        endpoint.has("suspect")
                                ? "suspect: " + endpoint.path("suspect").asText()
                                : ""));
        out.line(endpoints + "\n");
        if (status.path("zones").size() > 1) {
            out.line(zones(status.path("zones"), metric) + "\n");
        }
        summary(status, metric);
        List<String> troubles = texts(status.path("datacenter_troubles"));
        troubles.addAll(texts(status.path("troubles")));
        troubles(troubles);
    }

    private static TextTable zones(JsonNode zones, String metric) {
        TextTable table = new TextTable("ZONE", ">ENDPOINTS", ">WEIGHT", ">AVERAGE", ">MAX");
        for (JsonNode zone : zones) {
            table.add(
                    zone.path("zone").asText(),
                    zone.path("endpoints").asText(),
                    Formats.percent(zone.path("weight_share")),
                    Formats.load(metric, zone.path("average_load")),
                    Formats.load(metric, zone.path("max_load")));
        }
        return table;
    }

    private void summary(JsonNode status, String metric) {
        out.line(status.path("service").asText() + ": strategy " + Formats.strategy(status.path("strategy"))
                + ", config revision " + status.path("config_revision")
                + ", table version " + status.path("version").asText(Formats.NONE)
                + ", owner " + status.path("owner").asText(Formats.NONE));
        if (status.has("load")) {
            out.line("max/avg " + Formats.fixed(status.path("max_over_avg"), 2) + ", p95/avg "
                    + Formats.fixed(status.path("p95_over_avg"), 2) + "; " + metric + ": "
                    + List.of("max", "p95", "average", "p5").stream()
                            .map(line -> line + " "
                                    + Formats.load(metric, status.path("load").path(line)))
                            .collect(Collectors.joining(", ")));
        }
        if (status.has("cross_zone_share")) {
            out.line("About " + Formats.percent(status.path("cross_zone_share")) + " of its traffic crosses zones.");
        }
        if (status.has("holding")) {
            out.line("Weights hold: " + status.path("holding").asText() + ".");
        }
        if (status.path("skipped_rounds").asLong() > 0) {
            out.line("This owner has skipped "
                    + Formats.count(status.path("skipped_rounds").asLong(), "round") + ".");
        }
    }

    private void troubles(List<String> troubles) {
        out.line(troubles.isEmpty() ? "\nNo trouble." : "\nTrouble:");
        troubles.forEach(trouble -> out.line("  " + trouble.replace("\n", "\n    ")));
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).collect(Collectors.toCollection(ArrayList::new));
    }
}
