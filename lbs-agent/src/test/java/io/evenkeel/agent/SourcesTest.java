package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import com.sun.net.httpserver.HttpServer;
import io.evenkeel.agent.query.Query;
import io.evenkeel.api.Address;
import io.evenkeel.client.report.EndpointIdentity;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The GPU samples follow the formats of NVIDIA's tools. They do not come from a real GPU. */
class SourcesTest {
    private static final EndpointIdentity WHO =
            new EndpointIdentity("cart", Address.parse("address", "10.0.0.1:80"), "", "");

    @TempDir
    private Path folder;

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final URI url = URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/metrics");
    private volatile int status = 200;
    private volatile String page = "";

    SourcesTest() throws IOException {
        server.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Location", url.toString());
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(page.getBytes(UTF_8));
            exchange.close();
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aReportAveragesItsSamplesAndNeverRepeatsOldOnes() {
        Sampler sampler = new Sampler(WHO, page(Figure.INFLIGHT, "active"));
        for (String value : new String[] {"2", "7", "NaN", "-1", "{broken"}) {
            page = "active " + value;
            sampler.sample();
        }

        assertThat(sampler.take()).isEqualTo(Map.of(Figure.INFLIGHT, 4.5));
        assertThat(sampler.failures()).isEqualTo(1);
        assertThat(sampler.take()).isEmpty();
    }

    @Test
    void aCounterOfFailuresThatDoesNotExistYetIsZero() throws IOException {
        MetricsPage errors = page(Figure.EPS, "rate(errors_total)");
        MetricsPage requests = page(Figure.RPS, "rate(requests_total)");
        assertThat(errors.sample().get(Figure.EPS)).isNaN();
        assertThat(requests.sample().get(Figure.RPS)).isNaN();

        assertThat(errors.sample().get(Figure.EPS)).isZero();
        assertThat(requests.sample().get(Figure.RPS)).isNaN();
    }

    @Test
    void noRateSpansAnOutageAndNoRedirectIsFollowed() throws IOException {
        MetricsPage requests = page(Figure.RPS, "rate(requests_total)");
        page = "requests_total 1";
        var unused = requests.sample();

        status = 302;
        assertThatIOException().isThrownBy(requests::sample).withMessage("it answered 302");
        status = 200;

        assertThat(requests.sample().get(Figure.RPS)).isNaN();
        page = "requests_total 2";
        assertThat(requests.sample().get(Figure.RPS)).isPositive();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"; 0.5", "1; 0.9", "0, 10; 0.3", "GPU-0a-11,GPU-1b-22; 0.7"})
    void theExporterAndTheProgramAgreeOnTheChosenGpus(String ids, double expected) throws Exception {
        Gpus gpus = ids == null ? Gpus.ALL : Gpus.parse("--gpus", ids);
        page = """
                # TYPE DCGM_FI_DEV_GPU_UTIL gauge
                DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-0a-11",device="nvidia0",modelName="NVIDIA L4",Hostname="n"} 50
                DCGM_FI_DEV_GPU_UTIL{gpu="1",UUID="GPU-1b-22",device="nvidia1",modelName="NVIDIA L4",Hostname="n"} 90
                DCGM_FI_DEV_GPU_UTIL{gpu="10",UUID="GPU-2c-33",device="nvidia10",modelName="NVIDIA L4",Hostname="n"} 10
                DCGM_FI_DEV_MEM_COPY_UTIL{gpu="0",UUID="GPU-0a-11",device="nvidia0",modelName="NVIDIA L4",Hostname="n"} 7
                """;
        FigureSource program = nvidiaSmi("0, GPU-0a-11, 50\n1, GPU-1b-22, 90\n10, GPU-2c-33, 10", 0, gpus);

        for (FigureSource source : new FigureSource[] {new MetricsPage(url, ExporterQueries.dcgm(gpus)), program}) {
            assertThat(source.sample().get(Figure.GPU)).isCloseTo(expected, within(1e-9));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            0, GPU-0a-11, [N/A];          0; under MIG
            1, GPU-1b-22, 90;             0; does not list all of [0]
            No devices were found;        6; status 6: No devices were found
            """)
    void troubleWithTheProgramIsToldAndNotTakenForIdleness(String output, int exit, String message) throws IOException {
        FigureSource program = nvidiaSmi(output, exit, Gpus.parse("--gpus", "0"));

        assertThatIOException().isThrownBy(program::sample).withMessageContaining(message);
    }

    private MetricsPage page(Figure figure, String query) {
        return new MetricsPage(url, Map.of(figure, Query.parse("query", query)));
    }

    private FigureSource nvidiaSmi(String output, int exit, Gpus gpus) throws IOException {
        Path program =
                Files.writeString(folder.resolve("nvidia-smi"), "#!/bin/sh\necho '" + output + "'\nexit " + exit);
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
        return new NvidiaSmi(program.toString(), gpus);
    }
}
