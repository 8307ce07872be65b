package io.evenkeel.app.cli.squeeze;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.Names;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.HttpOptions;
import io.evenkeel.control.squeeze.Squeeze;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.process.Failure;
import java.net.URLEncoder;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code evenkeel squeeze}. Progress goes to standard error, so that the result can be redirected. */
@Command(name = "squeeze", description = "Find an endpoint's limit with live traffic. Ctrl-C ends the test.")
public final class SqueezeCommand extends PrintingCommand implements Callable<Integer> {
    enum Format {
        TABLE,
        JSON,
        HTML
    }

    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    private String service = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "ADDRESS",
            description = "The endpoint's IP address and port. Default: one of median weight.")
    private @Nullable String address;

    @Option(
            names = "--slowdown",
            paramLabel = "FACTOR",
            description = "The multiple of its usual latency that counts as harm, from 1.5 to 10. Default: 3.")
    private double slowdown = Squeeze.DEFAULT_SLOWDOWN;

    @Option(names = "--stop", description = "End the service's running test, whoever started it.")
    private boolean stop;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table, json or html. Default: table.")
    private Format format = Format.TABLE;

    @Mixin
    private HttpOptions server = new HttpOptions();

    @Override
    public Integer call() throws InterruptedException {
        String path = "/v1/services/" + Names.requireName("SERVICE", service) + "/squeeze";
        String query = "?slowdown=" + Squeeze.checkedSlowdown(slowdown)
                + (address == null
                        ? ""
                        : "&address="
                                + URLEncoder.encode(
                                        Address.parse("ADDRESS", address).toString(), UTF_8));
        try (ApiClient api = server.connect()) {
            if (stop) {
                boolean withdrawn = api.call("DELETE", path, ByteString.EMPTY)
                        .path("withdrawn")
                        .asBoolean();
                out().println(
                                withdrawn
                                        ? "The squeeze test of " + service + " is stopped."
                                        : service + " has no squeeze test.");
                return 0;
            }
            try (SqueezeWatch watch = new SqueezeWatch(api, path, this::progress)) {
                JsonNode report = watch.run(query);
                out().println(
                                switch (format) {
                                    case TABLE -> SqueezeText.table(report);
                                    case JSON -> Json.pretty(report);
                                    case HTML -> SqueezeChart.page(report);
                                });
                out().flush();
                if (report.path("aborted").asBoolean()) {
                    throw new Failure("the test was aborted: "
                            + Formats.oneLine(report.path("outcome").asText()));
                }
                return 0;
            }
        }
    }

    private void progress(String line) {
        err().println(Formats.oneLine(line));
        err().flush();
    }
}
