package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import com.sun.net.httpserver.HttpServer;
import io.evenkeel.api.Address;
import io.evenkeel.api.Figure;
import io.evenkeel.client.report.EndpointIdentity;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.Query;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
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
    private final String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/metrics";
    private volatile String location = "";
    private volatile int status = 200;
    private volatile String page = "";

    SourcesTest() throws IOException {
        server.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Location", location);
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
        assertThat(sampler.failures()).isEqualTo(3);
        assertThat(sampler.take()).isEmpty();
    }

    @Test
    void aCachedMeasurementStaysOutOfTheNextOnesReportAndIsSentAgainExactly() {
        Sampler sampler = new Sampler(WHO, new DcgmExporter(MetricsPage.at("url", url), Gpus.ALL));
        List<Double> reports = new ArrayList<>();
        for (int[] percents : new int[][] {{10, 10, 10}, {10, 10, 70, 70, 70}, {70, 70, 70, 70}}) {
            for (int percent : percents) {
                page = "DCGM_FI_DEV_GPU_UTIL{gpu=\"0\"} " + percent;
                sampler.sample();
            }
            reports.add(sampler.take().get(Figure.GPU));
        }

        assertThat(reports).containsExactly(0.1, 0.7, 0.7);
    }

    @Test
    void noRateSpansAnOutage() throws IOException {
        PageQueries requests = page(Figure.RPS, "rate(requests_total)");
        page = "requests_total 1";
        var unused = requests.sample();

        status = 503;
        assertThatIOException().isThrownBy(requests::sample).withMessage("it answered 503");
        status = 200;

        assertThat(requests.sample().get(Figure.RPS)).isEqualTo(new Answer.Pending());
        page = "requests_total 2";
        assertThat(value(requests, Figure.RPS)).isPositive();
    }

    @ParameterizedTest
    @CsvSource({
        "/metrics, more than 10 times",
        "https://HOST/metrics, another server",
        "http://127.0.0.1:OTHER/, another server"
    })
    void aRedirectThatLoopsOrLeavesTheServerIsNotFollowed(String target, String message) throws IOException {
        try (ServerSocket other = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            status = 307;
            location = target.replace("HOST", "127.0.0.1:" + server.getAddress().getPort())
                    .replace("OTHER", String.valueOf(other.getLocalPort()));

            assertThatIOException()
                    .isThrownBy(page(Figure.INFLIGHT, "a")::sample)
                    .withMessageContaining(message);
        }
    }

    @Test
    void aMigGpuCountsOnceWithItsInstancesWeighedByTheirSize() throws IOException {
        FigureSource exporter = new DcgmExporter(MetricsPage.at("url", url), Gpus.ALL);
        page = """
                DCGM_FI_DEV_GPU_UTIL{gpu="0",pod="a"} 10
                DCGM_FI_DEV_GPU_UTIL{gpu="0",pod="b"} 10
                DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="0"} 0.07
                DCGM_FI_DEV_GPU_UTIL{gpu="1",GPU_I_PROFILE="3g.40gb",GPU_I_ID="1"} 0
                DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="1",GPU_I_PROFILE="3g.40gb",GPU_I_ID="1"} 1
                DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="1",GPU_I_PROFILE="1g.10gb",GPU_I_ID="2"} 0.6
                """;

        assertThat(value(exporter, Figure.GPU)).isCloseTo(0.5, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            DCGM_FI_DEV_FB_USED{gpu="1",GPU_I_ID="1"} 9;  use of GPU 1
            DCGM_FI_DEV_GPU_UTIL{gpu="1"} 2147483632;     use of GPU 1
            DCGM_FI_DEV_GPU_UTIL{gpu="2"} 50;             does not list all of [0, 1]
            """)
    void aGpuWhoseUseIsMissingDoesNotDropOutOfTheMean(String line, String reason) throws IOException {
        page = "DCGM_FI_DEV_GPU_UTIL{gpu=\"0\"} 10\n" + line;

        assertThat(new DcgmExporter(MetricsPage.at("url", url), Gpus.parse("--gpus", "0,1"))
                        .sample()
                        .get(Figure.GPU))
                .isInstanceOfSatisfying(
                        Answer.Unknown.class,
                        unknown -> assertThat(unknown.reason()).contains(reason));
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

        for (FigureSource source : new FigureSource[] {new DcgmExporter(MetricsPage.at("url", url), gpus), program}) {
            assertThat(value(source, Figure.GPU)).isCloseTo(expected, within(1e-9));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            0, GPU-0a-11, [N/A];          0; under MIG
            0, GPU-0a-11, NaN;            0; gives its use as NaN
            0, GPU-0a-11, 4e66;           0; gives its use as 4e66
            1, GPU-1b-22, 90;             0; does not list all of [0]
            No devices were found;        6; status 6: No devices were found
            """)
    void troubleWithTheProgramIsToldAndNotTakenForIdleness(String output, int exit, String message) throws IOException {
        FigureSource program = nvidiaSmi(output, exit, Gpus.parse("--gpus", "0"));

        assertThatIOException().isThrownBy(program::sample).withMessageContaining(message);
    }

    private static double value(FigureSource source, Figure figure) throws IOException {
        try {
            return ((Answer.Known) source.sample().get(figure)).value();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private PageQueries page(Figure figure, String query) {
        return new PageQueries(MetricsPage.at("url", url), Map.of(figure, Query.parse("query", query)));
    }

    private FigureSource nvidiaSmi(String output, int exit, Gpus gpus) throws IOException {
        Path program =
                Files.writeString(folder.resolve("nvidia-smi"), "#!/bin/sh\necho '" + output + "'\nexit " + exit);
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
        return new NvidiaSmi(program.toString(), gpus);
    }
}
