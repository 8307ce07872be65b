package io.evenkeel.app.cli.status;

import static io.evenkeel.app.cli.Formats.count;
import static io.evenkeel.app.cli.Formats.fixed;
import static io.evenkeel.app.cli.Formats.percent;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Names;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.Printer;
import io.evenkeel.app.cli.TextTable;
import io.evenkeel.app.cli.remote.HttpOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code evenkeel capacity}. */
@Command(name = "capacity", description = "Show what each fleet can hold, and how many endpoints it needs.")
public final class CapacityCommand implements Runnable {
    @Parameters(
            arity = "0..1",
            paramLabel = "SERVICE",
            description = "Default: all of them; first those that are short, then by what they can spare.")
    private @Nullable String service;

    @Mixin
    private Printer out = new Printer();

    @Mixin
    private HttpOptions server = new HttpOptions();

    @Override
    public void run() {
        String uri = service == null ? "/v1/capacity" : "/v1/capacity/" + Names.requireName("SERVICE", service);
        JsonNode answer = server.getPromptly(uri);
        out.print(answer, service == null ? () -> datacenter(answer.path("services")) : () -> service(answer));
    }

    private void datacenter(JsonNode services) {
        if (services.isEmpty()) {
            out.line("No services yet. One exists once an endpoint reports, or its file lists one.");
            return;
        }
        out.line(table("service", services) + "\n");
        int spare = services.valueStream()
                .mapToInt(row -> Math.max(0, row.path("endpoints_spare").asInt()))
                .sum();
        List<String> atRisk = services.valueStream()
                .filter(CapacityCommand::isShort)
                .map(row -> row.path("service").asText())
                .toList();
        out.line(count(spare, "endpoint") + " could be spared."
                + (atRisk.isEmpty() ? "" : " These would not survive their peak: " + String.join(", ", atRisk) + "."));
    }

    private static TextTable table(String kind, JsonNode rows) {
        TextTable table = new TextTable(
                kind.equals("shard") ? "SHARD" : "SERVICE",
                ">ENDPOINTS",
                ">NEEDED",
                ">SPARE",
                ">DEMAND",
                ">PEAK",
                ">CAPACITY",
                ">SAFE-TARGET",
                "NOTE");
        for (JsonNode row : rows) {
            table.add(
                    row.path(kind).asText(),
                    fixed(row.path("endpoints"), 0),
                    fixed(row.path("endpoints_needed"), 0),
                    fixed(row.path("endpoints_spare"), 0),
                    rate(row.path("demand_rps")),
                    rate(row.path("peak_rps")),
                    rate(row.path("capacity_rps")),
                    percent(row.path("safe_target")),
                    isShort(row) ? "would not survive its peak" : firstClause(row.path("reason")));
        }
        return table;
    }

    private void service(JsonNode status) {
        if (status.has("shards")) {
            out.line(table("shard", status.path("shards")) + "\n");
        }
        String loss = switch (status.path("survive").asText()) {
            case "zone" -> "a zone";
            case "endpoint" -> "an endpoint";
            default -> "";
        };
        TextTable table = new TextTable("", ">REQUESTS/S", ">ENDPOINTS");
        table.add("demand now", rate(status.path("demand_rps")), fixed(status.path("endpoints_needed_now"), 0));
        table.add(
                "peak" + over(status.path("peak_window_seconds").asLong()),
                rate(status.path("peak_rps")),
                fixed(status.path("endpoints_needed"), 0));
        table.add("capacity", rate(status.path("capacity_rps")), fixed(status.path("endpoints"), 0));
        if (!loss.isEmpty()) {
            table.add("capacity without " + loss, rate(status.path("surviving_rps")), "");
        }
        out.line(table.toString().replaceFirst("^-", " ") + "\n");
        if (status.hasNonNull("endpoints_needed")) {
            advise(status, loss.isEmpty() ? "" : " after the loss of " + loss);
        }
        basis(status);
    }

    private void advise(JsonNode status, String after) {
        int spare = status.path("endpoints_spare").asInt();
        out.line(status.path("service").asText() + " needs "
                + count(status.path("endpoints_needed").asInt(), "endpoint") + " to keep the busiest at "
                + percent(status.path("target")) + " at its peak" + after + ".");
        if (isShort(status)) {
            out.line("It would not survive its peak: "
                    + (spare < 0 ? "add " + -spare + "." : "move endpoints to the shards that are short."));
        } else {
            out.line(spare == 0 ? "It has none to spare." : "It can spare " + spare + ".");
        }
        out.line("An autoscaler's target for the mean load is safe up to " + percent(status.path("safe_target")) + ".");
        if (status.hasNonNull("round_robin_safe_target")) {
            out.line("Under round robin it was " + percent(status.path("round_robin_safe_target")) + "."
                    + (status.hasNonNull("machines_saved")
                            ? " Machines saved: " + fixed(status.path("machines_saved"), 1) + "."
                            : ""));
        }
        out.line("This allows for a max/avg of " + fixed(status.path("imbalance"), 2)
                + (status.hasNonNull("upkeep") ? ", and an upkeep of " + percent(status.path("upkeep")) : "") + ".");
    }

    private void basis(JsonNode status) {
        int unavailable = status.path("endpoints_unavailable").asInt();
        if (unavailable > 0) {
            out.line("Sick or silent, and counted as holding nothing: " + count(unavailable, "endpoint") + ".");
        }
        JsonNode limit = status.path("limit");
        if (limit.isObject()) {
            out.line("A squeeze found the limit of " + limit.path("address").asText() + " at "
                    + (limit.has("rps") ? rate(limit.path("rps")) + " requests a second" : percent(limit.path("load")))
                    + ", " + span(limit.path("age_seconds").asLong())
                    + " ago. No endpoint is planned beyond the target's part of that.");
        }
        if (status.path("requests_from").asText().equals("clients")) {
            out.line("Requests are counted by clients, so those of clients that send no load reports are missing.");
        }
        if (status.hasNonNull("reason")) {
            out.line(Trouble.sentence("not known: " + status.path("reason").asText()));
        }
    }

    private static boolean isShort(JsonNode status) {
        return status.hasNonNull("survives_peak")
                && !status.path("survives_peak").asBoolean();
    }

    private static String over(long seconds) {
        return seconds == 0 ? "" : " of the last " + span(seconds);
    }

    private static String span(long seconds) {
        long hours = seconds / 3600;
        if (hours >= 2) {
            return hours >= 48 ? hours / 24 + "d" : hours + "h";
        }
        return seconds >= 120 ? seconds / 60 + "m" : seconds + "s";
    }

    private static String rate(JsonNode rps) {
        return fixed(rps, rps.asDouble() >= 100 ? 0 : 1);
    }

    /** The remedy follows the semicolon, and is left to the service's own page. */
    private static String firstClause(JsonNode reason) {
        return reason.isTextual() ? reason.asText().replaceFirst(";.*", "") : Formats.NONE;
    }
}
