package io.evenkeel.app.cli.status;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Names;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.Printer;
import io.evenkeel.app.cli.TextTable;
import io.evenkeel.app.cli.remote.HttpOptions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

        JsonNode status = server.getPromptly(uri);
        out.print(status, service == null ? () -> datacenter(status) : () -> service(status));
    }

    private void datacenter(JsonNode status) {
        List<JsonNode> troubles = new ArrayList<>();
        TextTable services = new TextTable(
                "SERVICE",
                ">MAX/AVG",
                ">P95/AVG",
                ">ENDPOINTS",
                ">SILENT",
                "STRATEGY",
                "OWNER",
                ">ROUND-ROBIN",
                ">RPS",
                ">EPS",
                "NOTE");
        for (JsonNode service : status.path("services")) {
            String name = service.path("service").asText();
            services.add(
                    name,
                    ratio(service, "max_over_avg"),
                    ratio(service, "p95_over_avg"),
                    Integer.toString(service.path("states")
                            .valueStream()
                            .mapToInt(JsonNode::asInt)
                            .sum()),
                    service.at("/states/silent").asText(),
                    Formats.strategy(service.path("strategy")),
                    service.path("owner").asText(),
                    ratio(service, "round_robin_max_over_avg"),
                    Formats.fixed(service.path("rps"), 1),
                    Formats.fixed(service.path("eps"), 1),
                    note(service));
            troubles.addAll(TroubleText.in(service, ""));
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
        TroubleText.events(status.path("events"), true).ifPresent(out::line);
        troubles.addAll(TroubleText.in(status, ""));
        out.line(TroubleText.troubles(troubles));
    }

    /** An idle service's ratios are those of noise. */
    private static String ratio(JsonNode service, String name) {
        return service.path("idle").asBoolean() ? Formats.NONE : Formats.fixed(service.path(name), 2);
    }

    private static String note(JsonNode service) {
        List<String> notes = new ArrayList<>(service.has("figures_as_of") ? List.of("old figures") : List.of());
        int suspects = service.path("suspects").asInt();
        if (suspects > 0) {
            notes.add(Formats.count(suspects, "suspect"));
        }
        if (!service.path("troubles").isEmpty()) {
            notes.add(Troubles.title(service.at("/trouble_details/0/kind").asText("trouble")) + ", see below");
        } else if (TroubleText.has(service, TroubleKind.REQUESTS_FAILING)) {
            notes.add("requests failing, see below");
        } else if (service.path("idle").asBoolean()) {
            notes.add("idle");
        } else if (service.has("holding")) {
            notes.add(service.path("holding").asText());
        }
        return String.join("; ", notes);
    }

    private static String endpointNote(JsonNode endpoint) {
        List<String> notes = new ArrayList<>();
        if (endpoint.has("error_rate")) {
            notes.add("failing: " + Formats.percent(endpoint.path("error_rate")) + " of its requests fail");
        }
        if (endpoint.has("error_rate") && endpoint.path("state").asText().equals("silent")) {
            notes.add("silent");
        }
        if (endpoint.has("stalling")) {
            notes.add("it leaves clients' calls waiting");
        }
        if (endpoint.has("unhealthy")) {
            notes.add("it fails its health check");
        }
        if (endpoint.has("suspect")) {
            notes.add("suspect: " + endpoint.path("suspect").asText());
        }
        if (endpoint.has("hot_since")) {
            notes.add("hot since " + TroubleText.moment(endpoint.path("hot_since")));
        }
        return String.join("; ", notes);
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
                        endpoint.has("error_rate")
                                ? "failing"
                                : endpoint.path("state").asText(),
                        endpoint.path("weight").asText(),
                        Formats.load(metric, endpoint.path("load")),
                        Formats.fixed(endpoint.path("rps"), 1),
                        Formats.fixed(endpoint.path("eps"), 1),
                        Formats.age(endpoint.path("report_age_seconds")),
                        endpointNote(endpoint)));
        out.line(endpoints + "\n");
        if (status.path("zones").size() > 1) {
            out.line(zones(status.path("zones"), metric) + "\n");
        }
        if (status.has("split")) {
            out.line(PoolText.split(status.path("split")) + "\n");
        }
        if (status.has("overflow")) {
            out.line(PoolText.overflow(status.path("overflow")) + "\n");
        }
        figures(status);
        summary(status, metric);
        TroubleText.events(status.path("events"), false).ifPresent(out::line);
        List<JsonNode> troubles = new ArrayList<>(TroubleText.in(status, ""));
        troubles.addAll(TroubleText.in(status, "datacenter_"));
        out.line(TroubleText.troubles(troubles));
    }

    private void figures(JsonNode status) {
        if (status.path("figures").isEmpty() && status.path("sources").isEmpty()) {
            return;
        }
        TextTable table = new TextTable("FIGURE", "FROM", ">ENDPOINTS");
        Map<String, List<String>> steps = new LinkedHashMap<>();
        for (JsonNode figure : status.path("figures")) {
            String name = figure.path("figure").asText();
            String origins =
                    figure.path("origins").valueStream().map(JsonNode::asText).collect(Collectors.joining(","));
            table.add(
                    name,
                    origins.isEmpty() ? "missing" : origins,
                    figure.path("endpoints").asText());
            if (figure.has("next_step")) {
                steps.computeIfAbsent(figure.path("next_step").asText(), step -> new ArrayList<>())
                        .add(name);
            }
        }
        if (!status.path("figures").isEmpty()) {
            out.line(table.toString());
        }
        status.path("sources")
                .forEach(source -> out.line("Source " + source.path("origin").asText() + ": "
                        + source.path("detail").asText()));
        steps.forEach((step, names) -> out.line("To add " + String.join(", ", names) + ": " + step));
        out.line("");
    }

    private static TextTable zones(JsonNode zones, String metric) {
        TextTable table = new TextTable("ZONE", ">ENDPOINTS", ">WEIGHT", ">AVERAGE", ">MAX");
        for (JsonNode zone : zones) {
            table.add(
                    zone.path("zone").asText(),
                    zone.path("drained").asBoolean()
                            ? "drained"
                            : zone.path("endpoints").asText(),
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
        if (status.has("figures_as_of")) {
            out.line("These figures are old: they are as of " + TroubleText.moment(status.path("figures_as_of")) + ".");
        }
        if (status.has("load")) {
            String ratios = "max/avg " + ratio(status, "max_over_avg") + ", p95/avg " + ratio(status, "p95_over_avg");
            out.line((status.path("idle").asBoolean() ? "Idle" : ratios) + "; " + metric + ": "
                    + List.of("max", "p95", "average", "p5").stream()
                            .map(line -> line + " "
                                    + Formats.load(metric, status.path("load").path(line)))
                            .collect(Collectors.joining(", ")));
        }
        if (status.has("round_robin_max_over_avg")) {
            out.line("Round robin would give a max/avg of about " + ratio(status, "round_robin_max_over_avg") + ".");
        }
        if (status.has("busiest")) {
            out.line("The busiest is " + status.path("busiest").asText() + ", since "
                    + TroubleText.moment(status.path("busiest_since")) + ".");
        }
        if (status.has("rps")) {
            out.line("Requests a second: " + Formats.fixed(status.path("rps"), 1) + ". Errors a second: "
                    + Formats.fixed(status.path("eps"), 1) + ".");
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
}
