package io.evenkeel.agent;

import com.google.common.base.Splitter;
import io.evenkeel.api.Address;
import io.evenkeel.api.Figure;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.client.cpu.Cgroup;
import io.evenkeel.client.cpu.ProcessTree;
import io.evenkeel.client.report.EndpointIdentity;
import io.evenkeel.client.report.ReportSender;
import io.evenkeel.sources.prometheus.Query;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that describe one endpoint. They are also the keys of an entry in {@link EndpointsFile}. */
final class EndpointOptions {
    private static final Path ROOT = Path.of("/");
    private static final Duration SHORTEST_SAMPLE_PERIOD = Duration.ofMillis(50);

    @Option(names = "--service", paramLabel = "NAME", description = "The service that the endpoint belongs to.")
    @Nullable
    String service;

    @Option(names = "--address", paramLabel = "HOST:PORT", description = "The endpoint, as clients dial it.")
    @Nullable
    HostPort address;

    @Option(names = "--zone", paramLabel = "ZONE", description = "The zone that it runs in.")
    private String zone = "";

    @Option(
            names = "--label",
            paramLabel = "NAME=VALUE",
            split = ",",
            description = "A label, for a split or a shard. Repeat it for more.")
    List<String> labels = new ArrayList<>();

    @Option(
            names = "--hostname",
            paramLabel = "NAME",
            description = "Shown beside its address. Default: this machine's.")
    private @Nullable String hostname;

    @Option(
            names = "--interval",
            paramLabel = "DURATION",
            description = "Between reports; best equal to the service's. Default: 5s.")
    private Duration interval = ServiceConfig.DEFAULT_INTERVAL;

    @Option(
            names = "--pid",
            paramLabel = "PID",
            description = "Report the CPU of this process and its descendants, until it ends.")
    private @Nullable Long pid;

    @Option(
            names = "--pid-file",
            paramLabel = "FILE",
            description = "The same for the process that this file names, across restarts.")
    private @Nullable Path pidFile;

    @Option(names = "--cgroup", paramLabel = "DIR", description = "The same for a cgroup of either version.")
    private @Nullable Path cgroup;

    @Option(
            names = "--cores",
            paramLabel = "N",
            description = "What a cpu of 1 stands for. Default: the quota, or else the processors that it may use.")
    private @Nullable Double cores;

    @Option(names = "--probe", description = "Keep the endpoint out of rotation while it refuses connections.")
    private boolean probe;

    @Option(
            names = "--scrape",
            paramLabel = "URL",
            description = "The Prometheus page that the six queries below read.")
    private @Nullable String scrape;

    @Option(
            names = "--inflight",
            paramLabel = "QUERY",
            description = "Requests in flight, such as http_requests_active.")
    private @Nullable String inflight;

    @Option(
            names = "--rps",
            paramLabel = "QUERY",
            description = "Requests a second, such as 'rate(http_requests_total)'.")
    private @Nullable String rps;

    @Option(names = "--eps", paramLabel = "QUERY", description = "Failed requests a second.")
    private @Nullable String eps;

    @Option(
            names = "--utilization",
            paramLabel = "QUERY",
            description = "A fraction in use, such as 'pool_busy / pool_size'.")
    private @Nullable String utilization;

    @Option(
            names = "--cpu",
            paramLabel = "QUERY",
            description = "The fraction of CPU in use, in place of the process's.")
    private @Nullable String cpu;

    @Option(names = "--gpu", paramLabel = "QUERY", description = "The fraction of GPU in use.")
    private @Nullable String gpu;

    @Option(
            names = "--envoy",
            paramLabel = "HOST:PORT",
            description = "An Envoy sidecar's admin listener, for inflight, rps and eps.")
    private @Nullable HostPort envoy;

    @Option(
            names = "--envoy-listener",
            paramLabel = "PREFIX",
            description =
                    "The stat_prefix of its inbound listener. Default: that of the listener on --address's port, or of the only one.")
    private @Nullable String envoyListener;

    @Option(names = "--dcgm", paramLabel = "URL", description = "The page of NVIDIA's DCGM exporter, for gpu.")
    private @Nullable String dcgm;

    @Option(names = "--nvidia-smi", description = "Run nvidia-smi, for gpu.")
    private boolean nvidiaSmi;

    @Option(
            names = "--gpus",
            paramLabel = "ID,...",
            description = "The GPUs that count, by index or UUID. Default: all.")
    private @Nullable String gpus;

    @Option(
            names = "--samples",
            paramLabel = "N",
            description = "How many readings of pages and GPUs a report averages. Default: ${DEFAULT-VALUE}.")
    private int samples = 5;

    /** Throws an {@link InvalidValueException} for flags that are wrong, or that contradict each other. */
    MonitoredEndpoint.Plan plan() {
        EndpointIdentity identity = new EndpointIdentity(
                Names.requireName("--service", Objects.requireNonNullElse(service, "")),
                EndpointIdentity.resolve("--address", address != null ? address : HostPort.parse("--address", "")),
                Names.requireText("--hostname", hostname != null ? hostname : EndpointIdentity.localHostname()),
                Names.requireText("--zone", zone),
                labels());
        ReportSender.requireInterval("--interval", interval);
        if (samples < 1 || samples > 100) {
            throw new InvalidValueException("--samples", samples, "a number from 1 to 100");
        }
        Duration samplePeriod = Collections.max(List.of(interval.dividedBy(samples), SHORTEST_SAMPLE_PERIOD));
        MonitoredProcess process = monitoredProcess(identity.address());
        return new MonitoredEndpoint.Plan(
                identity,
                probe ? new ProbedProcess(process, identity.address()) : process,
                sources(identity.address().port()),
                cpu == null,
                interval,
                samplePeriod);
    }

    private MonitoredProcess monitoredProcess(Address endpoint) {
        Object[] named =
                Stream.of(pid, pidFile, cgroup).filter(Objects::nonNull).toArray();
        if (named.length > 1) {
            throw new InvalidValueException(
                    cgroup != null ? "--cgroup" : "--pid-file",
                    named[named.length - 1],
                    "only one of --pid, --pid-file and --cgroup");
        }
        requireBeside("--cores", cores, named.length == 1, "--pid, --pid-file or --cgroup");
        if (cores != null && !(cores >= 0.001 && cores <= 1e6)) {
            throw new InvalidValueException("--cores", cores, "a number from 0.001 to 1000000");
        }
        OptionalDouble limit = cores == null ? OptionalDouble.empty() : OptionalDouble.of(cores);
        if (pid != null) {
            return MonitoredProcess.of(process(pid), limit);
        }
        if (cgroup != null) {
            return MonitoredProcess.of(group(cgroup), limit);
        }
        return pidFile != null ? new PidFile(pidFile, limit, endpoint) : MonitoredProcess.UNKNOWN;
    }

    private static ProcessTree process(long pid) {
        try {
            return new ProcessTree(ROOT, pid);
        } catch (IOException e) {
            throw new InvalidValueException(
                    "--pid",
                    pid,
                    "a running process that is visible in /proc; containers must share their pid namespace");
        }
    }

    private static Cgroup group(Path folder) {
        try {
            return Cgroup.at(ROOT, folder);
        } catch (IOException e) {
            throw new InvalidValueException(
                    "--cgroup", folder, "a cgroup's folder, which holds cpu.stat or cpuacct.usage");
        }
    }

    private List<FigureSource> sources(int port) {
        Map<Figure, Query> queries = new EnumMap<>(Figure.class);
        addQuery(queries, Figure.CPU, cpu);
        addQuery(queries, Figure.GPU, gpu);
        addQuery(queries, Figure.UTILIZATION, utilization);
        addQuery(queries, Figure.INFLIGHT, inflight);
        addQuery(queries, Figure.RPS, rps);
        addQuery(queries, Figure.EPS, eps);
        requireBeside("--scrape", scrape, !queries.isEmpty(), "a query, such as --inflight,");
        requireBeside("--envoy-listener", envoyListener, envoy != null, "--envoy");
        requireBeside("--gpus", gpus, dcgm != null || nvidiaSmi, "--dcgm or --nvidia-smi");
        if (Stream.of(gpu != null, dcgm != null, nvidiaSmi)
                        .filter(given -> given)
                        .count()
                > 1) {
            throw new InvalidValueException(
                    gpu != null ? "--gpu" : "--dcgm",
                    gpu != null ? gpu : String.valueOf(dcgm),
                    "only one of --gpu, --dcgm and --nvidia-smi");
        }
        Gpus chosen = gpus == null ? Gpus.ALL : Gpus.parse("--gpus", gpus);

        List<FigureSource> sources = new ArrayList<>();
        if (scrape != null) {
            sources.add(new PageQueries(MetricsPage.at("--scrape", scrape), queries));
        }
        if (envoy != null) {
            sources.add(new EnvoySidecar(envoy, envoyListener, port, queries.keySet()));
        }
        if (dcgm != null) {
            sources.add(new DcgmExporter(MetricsPage.at("--dcgm", dcgm), chosen));
        }
        if (nvidiaSmi) {
            sources.add(new NvidiaSmi("nvidia-smi", chosen));
        }
        return sources;
    }

    private void addQuery(Map<Figure, Query> queries, Figure figure, @Nullable String text) {
        requireBeside("--" + figure, text, scrape != null, "--scrape");
        if (text != null) {
            queries.put(
                    figure,
                    figure == Figure.EPS ? Query.parseFailures("--eps", text) : Query.parse("--" + figure, text));
        }
    }

    private static void requireBeside(String flag, @Nullable Object value, boolean present, String other) {
        if (value != null && !present) {
            throw new InvalidValueException(flag, value, other + " beside it");
        }
    }

    private Map<String, String> labels() {
        Map<String, String> byName = new HashMap<>();
        for (String label : labels) {
            List<String> parts = Splitter.on('=').limit(2).trimResults().splitToList(label);
            if (parts.size() < 2 || byName.put(parts.get(0), parts.get(1)) != null) {
                throw new InvalidValueException("--label", label, "NAME=VALUE, such as version=v2, and each name once");
            }
        }
        return Names.requireLabels("--label", byName);
    }
}
