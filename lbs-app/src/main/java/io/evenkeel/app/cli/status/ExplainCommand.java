package io.evenkeel.app.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Names;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.Printer;
import io.evenkeel.app.cli.TextTable;
import io.evenkeel.app.cli.remote.HttpOptions;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code evenkeel explain}. */
@Command(name = "explain", description = "Show why an endpoint has its weight.")
public final class ExplainCommand implements Runnable {
    private static final List<String> FIGURES =
            Figure.ALL.stream().map(Figure::toString).toList();

    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    private String service = "";

    @Parameters(index = "1", paramLabel = "ADDRESS", description = "The endpoint's IP address and port.")
    private String address = "";

    @Mixin
    private Printer out = new Printer();

    @Mixin
    private HttpOptions server = new HttpOptions();

    @Override
    public void run() {
        String uri = "/v1/status/" + Names.requireName("SERVICE", service) + "/"
                + URLEncoder.encode(Address.parse("ADDRESS", address).toString(), UTF_8);

        JsonNode why = server.getPromptly(uri);
        out.print(why, () -> {
            verdict(why);
            reports(why);
            // The controller's terms are no help with a server that is sick.
            if (why.has("step")
                    && !why.has("error_rate")
                    && !why.has("suspect")
                    && !TroubleText.has(why, TroubleKind.ENDPOINTS_STALLING)
                    && !why.path("state").asText().equals("silent")) {
                out.line("\n" + step(why.path("step")));
            }
            if (!why.path("trouble_details").isEmpty()) {
                out.line(TroubleText.troubles(TroubleText.in(why, "")));
            }
        });
    }

    private void verdict(JsonNode why) {
        String host = Formats.oneLine(why.path("hostname").asText());
        int weight = why.path("weight").asInt();
        out.line(String.format(
                Locale.ROOT,
                "%s%s is %s, with weight %d: %.2f times the mean.",
                why.path("address").asText(),
                host.isEmpty() ? "" : " (" + host + ")",
                why.has("error_rate") ? "failing" : why.path("state").asText(),
                weight,
                (double) weight / Endpoint.MEAN_WEIGHT));
        if (why.has("error_rate")) {
            out.line(Formats.percent(why.path("error_rate")) + " of its requests fail.");
        }
        if (why.has("suspect")) {
            out.line("It is suspect: " + why.path("suspect").asText() + ".");
        }
        out.line(why.path("rule").asText());
        if (why.path("proposals").size() > 1) {
            out.line(why.path("proposals")
                    .propertyStream()
                    .map(proposal -> proposal.getKey() + " " + proposal.getValue())
                    .collect(Collectors.joining(", ", "Each strategy alone would give: ", ".")));
        }
    }

    private void reports(JsonNode why) {
        if (!why.has("report_age_seconds")) {
            out.line("\nIt has reported no load to this owner.");
            return;
        }
        TextTable table = new TextTable("FIGURE", ">LATEST", ">LAST ROUND", ">FLEET MEDIAN");
        for (String figure : FIGURES) {
            if (why.path("latest").has(figure) || why.path("measured").has(figure)) {
                table.add(
                        figure,
                        Formats.load(figure, why.path("latest").path(figure)),
                        Formats.load(figure, why.path("measured").path(figure)),
                        Formats.load(figure, why.path("typical").path(figure)));
            }
        }
        out.line("\nIt last reported " + Formats.age(why.path("report_age_seconds")) + " ago.\n" + table);
    }

    private static TextTable step(JsonNode step) {
        TextTable table = new TextTable("LAST STEP", ">VALUE", "MEANING");
        table.add("error", Formats.change(step.path("error")), "its load against the set point");
        table.add("noise", Formats.percent(step.path("noise")), "how much its error varies by chance");
        table.add("gain", Formats.fixed(step.path("gain"), 3), "the part of the error that one round corrects");
        table.add("proportional", Formats.change(step.path("proportional")), "from the change in the error");
        table.add("integral", Formats.change(step.path("integral")), "from the error itself");
        table.add("derivative", Formats.change(step.path("derivative")), "from the change in the error's trend");
        table.add("change", Formats.change(step.path("change")), "of its weight: the three terms, within the bounds");
        return table;
    }
}
