package io.evenkeel.app.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import io.evenkeel.api.Names;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.Printer;
import io.evenkeel.app.cli.TextTable;
import io.evenkeel.app.cli.remote.HttpOptions;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code evenkeel clients}. */
@Command(name = "clients", description = "List the xDS clients of every worker, what they hold and what they refused.")
public final class ClientsCommand implements Runnable {
    @Parameters(arity = "0..1", paramLabel = "SERVICE", description = "Only those that ask for its endpoints.")
    private @Nullable String service;

    @Option(names = "--node", paramLabel = "TEXT", description = "Only those whose node id contains this.")
    private String node = "";

    @Option(names = "--refusing", description = "Only those that refused their last update.")
    private boolean refusing;

    @Option(names = "--limit", paramLabel = "N", description = "The most to list. Default: ${DEFAULT-VALUE}.")
    private int limit = 1_000;

    @Mixin
    private Printer out = new Printer();

    @Mixin
    private HttpOptions server = new HttpOptions();

    @Override
    public void run() {
        String uri = "/v1/clients?all&names=100&limit=" + limit + "&refusing=" + refusing + "&node="
                + URLEncoder.encode(node, UTF_8)
                + (service == null ? "" : "&service=" + Names.requireName("SERVICE", service));

        JsonNode listing = server.getPromptly(uri);
        out.print(listing, () -> list(listing));
        listing.path("unreachable")
                .forEach(worker ->
                        out.error("Worker " + worker.asText() + " did not answer, so its clients are missing."));
    }

    private void list(JsonNode listing) {
        TextTable table =
                new TextTable("NODE", "ZONE", "AGENT", "PEER", "WORKER", "XDS", ">SERVICES", "VERSION", "STATE");
        List<String> refusals = new ArrayList<>();
        for (JsonNode client : listing.path("clients")) {
            JsonNode holdings = client.path("holdings");
            // A stream without ADS has one type, which may be another.
            JsonNode shown = holdings.valueStream()
                    .filter(holding -> type(holding).equals("assignment"))
                    .findFirst()
                    .orElse(holdings.path(0));
            table.add(
                    client.path("node").asText(),
                    client.path("zone").asText(),
                    client.path("agent").asText(),
                    client.path("peer").asText(),
                    client.path("worker").asText(),
                    variant(client),
                    shown.path("wildcard").asBoolean()
                            ? "all"
                            : shown.path("name_count").asText(),
                    shown.path("version").asText(""),
                    state(holdings));
            holdings.valueStream()
                    .filter(holding -> holding.hasNonNull("refusal"))
                    .forEach(holding ->
                            refusals.add(Formats.oneLine(client.path("node").asText() + " refused its " + type(holding)
                                    + "s: " + holding.path("refusal").asText())));
        }
        int listed = listing.path("clients").size();
        int total = listing.path("total").asInt();
        out.line(total == 0 ? "No clients." : table.toString());
        if (listed < total) {
            out.line("\nThese are " + listed + " of " + total
                    + " streams, refusing ones first; raise --limit for more.");
        }
        if (!refusals.isEmpty()) {
            out.line("\n" + String.join("\n", refusals));
        }
    }

    private static String variant(JsonNode client) {
        if (client.path("agent").asText().equals("dns")) {
            return "";
        }
        return client.path("delta").asBoolean() ? "delta" : "sotw";
    }

    private static String state(JsonNode holdings) {
        if (holdings.valueStream().anyMatch(holding -> holding.hasNonNull("refusal"))) {
            return "refusing";
        }
        return holdings.valueStream()
                        .anyMatch(holding -> holding.path("pending").asBoolean())
                ? "pending"
                : "synced";
    }

    private static String type(JsonNode holding) {
        return Ascii.toLowerCase(holding.path("type").asText());
    }
}
