package io.evenkeel.app.cli.simulate;

import io.evenkeel.api.Durations;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import io.evenkeel.control.simulation.Autoscaling;
import io.evenkeel.control.simulation.Scenario;
import io.evenkeel.control.simulation.Scenario.Kind;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads a model fleet from YAML. */
final class FleetFile {
    static final int MAX_ROUNDS = 100_000;

    private static final int MAX_EVENTS = 1000;
    private static final double MAX_NOISE = 0.7;
    private static final int MAX_SHARDS = 1000;
    private static final int MAX_SUBSET = 1000;
    private static final double MAX_PART = 1_000_000;
    private static final long MAX_CONNECTIONS = 20_000_000;
    private static final String NOT_AUTOSCALED = "nothing: it is not modelled together with autoscale";
    private static final List<String> ENDPOINT_KEYS = List.of(
            "count",
            "hardware",
            "speeds",
            "workers",
            "by_cores",
            "background",
            "least_background",
            "error_cost",
            "warm_up");

    private FleetFile() {}

    /**
     * The result stands only if the document has no problems afterwards.
     *
     * @param file the document's own path, beside which its traces are looked for
     */
    static Experiment read(Document document, Path file) {
        Fields top = document.root()
                .fields(
                        "endpoints",
                        "clients",
                        "reports",
                        "metrics",
                        "subset",
                        "zone_affinity",
                        "zones",
                        "shards",
                        "grpc",
                        "events",
                        "autoscale",
                        "overflow");
        Fields endpoints = top.get("endpoints").fields(ENDPOINT_KEYS.toArray(String[]::new));
        int count =
                endpoints.get("count").integer(1, Limits.ENDPOINTS_PER_SERVICE).orElse(100);
        Optional<Autoscaling> autoscaling =
                top.get("autoscale").ifPresent().map(keys -> AutoscaleKeys.read(keys, count));
        boolean autoscaled = autoscaling.isPresent();
        if (autoscaled) {
            List.of("zone_affinity", "zones", "shards", "overflow")
                    .forEach(key -> refuse(top.get(key), NOT_AUTOSCALED));
        }
        Scenario.Servers servers =
                servers(endpoints, count, autoscaling.map(Autoscaling::max).orElse(count), file);
        Scenario.Routing routing = routing(top, servers.count());
        Set<Metric> metrics = top.get("metrics").oneOrMany().stream()
                .flatMap(item -> item.keyword(Metric.class).stream())
                .collect(Collectors.toSet());
        List<Value> events = top.get("events").list();
        if (events.size() > MAX_EVENTS) {
            top.get("events").reject(events.size() + " events", "at most " + MAX_EVENTS);
        }
        Scenario scenario = new Scenario(
                servers,
                clients(top.get("clients"), count, routing, autoscaled, file),
                reports(top.get("reports")),
                metrics.isEmpty() ? ServiceConfig.defaults("any").metrics() : metrics,
                routing,
                events.stream()
                        .flatMap(event -> event(event, count, routing.zones().size(), autoscaled).stream())
                        .toList());
        if (autoscaled) {
            return new Experiment.Autoscaled(scenario, autoscaling.get());
        }
        return top.get("overflow").isAbsent()
                ? new Experiment.Levelling(scenario)
                : new Experiment.Overflowing(OverflowFleet.read(top.get("overflow"), scenario));
    }

    /** A time, as a number of rounds. */
    static Optional<Integer> rounds(Value value, int fewest, Duration longest) {
        Duration round = ServiceConfig.DEFAULT_INTERVAL;
        Optional<Duration> time = value.duration(round.multipliedBy(fewest), longest);
        if (time.isPresent() && time.get().toMillis() % round.toMillis() != 0) {
            value.reject("a multiple of " + Durations.format(round) + ", which is one round");
        }
        return time.map(given -> (int) given.dividedBy(round));
    }

    /** {@code most} is how many there can come to be. */
    private static Scenario.Servers servers(Fields fields, int count, int most, Path file) {
        List<Double> hardware = fields.get("hardware").oneOrMany().stream()
                .flatMap(item -> item.number(0.01, 100).stream())
                .toList();
        if (!fields.get("speeds").isAbsent()) {
            refuse(fields.get("hardware"), "nothing: speeds gives the hardware");
            hardware = CsvTrace.read(fields.get("speeds"), file, most, 0.01);
        }
        double background = fields.get("background").number(0, 1).orElse(0.0);
        Fields warmUp = fields.get("warm_up").fields("cost", "rounds");
        return new Scenario.Servers(
                count,
                hardware.isEmpty() ? List.of(1.0) : hardware,
                fields.get("workers").integer(1, 100_000).orElse(32),
                fields.get("by_cores").bool().orElse(false),
                new Scenario.Costs(
                        fields.get("least_background").number(0, background).orElse(0.0),
                        background,
                        fields.get("error_cost").number(0, 1).orElse(0.1),
                        warmUp.get("cost").number(1, 100).orElse(1.0),
                        warmUp.get("rounds").integer(1, MAX_ROUNDS).orElse(8)));
    }

    private static Scenario.Reports reports(Value value) {
        Fields fields = value.fields("noise", "most_noise", "every", "lag", "inflight", "requests", "failures");
        boolean requests = fields.get("requests").bool().orElse(true);
        return new Scenario.Reports(
                fields.get("noise").number(0, MAX_NOISE).orElse(0.02),
                fields.get("most_noise").number(0, MAX_NOISE).orElse(MAX_NOISE),
                fields.get("every").integer(1, 10).orElse(1),
                fields.get("lag").number(0, 100).orElse(0.0),
                fields.get("inflight").bool().orElse(true),
                requests,
                fields.get("failures").bool().orElse(requests));
    }

    private static Scenario.Clients clients(
            Value value, int endpoints, Scenario.Routing routing, boolean autoscaled, Path file) {
        Fields fields = value.fields("count", "subset", "utilization", "swing", "delay", "demand");
        int count = fields.get("count").integer(1, 1_000_000).orElse(1000);
        int subset = fields.get("subset").integer(1, endpoints).orElse(0);
        if (!routing.equals(Scenario.Routing.NONE)) {
            refuse(
                    fields.get("subset"),
                    "nothing: with subset, zone_affinity, zones, shards or grpc at the top, clients take their endpoints from the service");
        } else if (autoscaled) {
            refuse(fields.get("subset"), NOT_AUTOSCALED + "; subset at the top of the file is");
        } else if ((long) count * subset > MAX_CONNECTIONS) {
            fields.get("subset").reject("count times subset of at most " + MAX_CONNECTIONS);
        }
        return new Scenario.Clients(
                count,
                subset,
                fields.get("utilization").number(0.0001, 2).orElse(0.5),
                fields.get("swing").number(0, 1).orElse(0.0),
                fields.get("delay").integer(0, 100).orElse(1),
                DemandCurve.read(fields.get("demand"), file, autoscaled));
    }

    private static Scenario.Routing routing(Fields top, int endpoints) {
        List<Scenario.Zone> zones = top.get("zones").list().stream()
                .map(zone -> zone.fields("endpoints", "clients"))
                .map(zone -> new Scenario.Zone(
                        zone.get("endpoints").number(0, MAX_PART).orElse(1.0),
                        zone.get("clients").number(0, MAX_PART).orElse(1.0)))
                .toList();
        if (zones.size() > Limits.ZONES_PER_SERVICE) {
            top.get("zones").reject(zones.size() + " zones", "at most " + Limits.ZONES_PER_SERVICE);
        } else if (!zones.isEmpty()
                && (zones.stream().allMatch(zone -> zone.endpoints() == 0)
                        || zones.stream().allMatch(zone -> zone.clients() == 0))) {
            top.get("zones").reject("zones that are all at 0", "endpoints in one at least, and clients too");
        }
        List<Double> shards = top.get("shards").list().stream()
                .flatMap(part -> part.number(0.001, MAX_PART).stream())
                .toList();
        if (shards.size() > Math.min(endpoints, MAX_SHARDS)) {
            top.get("shards").reject(shards.size() + " shards", "at most " + Math.min(endpoints, MAX_SHARDS));
        } else if (!shards.isEmpty()) {
            List.of("subset", "zone_affinity", "zones", "grpc")
                    .forEach(key -> refuse(top.get(key), "nothing: it is not modelled together with shards"));
        }
        return new Scenario.Routing(
                top.get("subset").integer(1, Math.min(endpoints, MAX_SUBSET)).orElse(0),
                top.get("zone_affinity").bool().orElse(false),
                zones,
                shards,
                top.get("grpc").bool().orElse(false));
    }

    private static Optional<Scenario.Event> event(Value event, int endpoints, int zones, boolean autoscaled) {
        Fields fields = event.fields("at", "kind", "first", "count", "zone", "value");
        int at = fields.get("at")
                .required("the round in which it happens")
                .integer(0, MAX_ROUNDS)
                .orElse(0);
        int first = fields.get("first").integer(0, endpoints - 1).orElse(0);
        int count = fields.get("count").integer(1, endpoints - first).orElse(1);
        return fields.get("kind")
                .required("what happens, such as stall")
                .keyword(Kind.class)
                .map(kind -> {
                    if (autoscaled && kind != Kind.DEMAND && kind != Kind.CAPACITY) {
                        fields.get("kind").reject("demand or capacity: no other is modelled together with autoscale");
                    }
                    if (kind != Kind.CROWD) {
                        refuse(fields.get("zone"), "nothing: only a crowd has a zone");
                    }
                    if (kind == Kind.DEMAND || kind == Kind.CROWD) {
                        refuse(fields.get("first"), "nothing: this kind of event befalls clients");
                        refuse(fields.get("count"), "nothing: this kind of event befalls clients");
                    }
                    return new Scenario.Event(
                            at,
                            kind,
                            kind == Kind.CROWD ? zone(fields, zones) : first,
                            count,
                            value(kind, fields.get("value")));
                });
    }

    private static int zone(Fields event, int zones) {
        if (zones == 0) {
            event.get("kind").reject("another kind, or zones at the top of the file");
            return 0;
        }
        return event.get("zone")
                .required("the zone's number, from 0")
                .integer(0, zones - 1)
                .orElse(0);
    }

    private static double value(Kind kind, Value value) {
        Optional<Double> number = switch (kind) {
            case DEMAND, CROWD, MISREPORT -> value.required("a factor").number(0, 1000);
            case CAPACITY -> value.required("a factor").number(0.001, 1000);
            case STALL -> value.required("a factor").number(1, 1000);
            case ERRORS -> value.required("the fraction that fails").number(0, 1);
            case RESTART, DEPLOY -> value.number(0, 1000);
            case STICK, MUTE, UNMUTE, JOIN, LEAVE -> {
                refuse(value, "nothing: this kind of event has no value");
                yield Optional.empty();
            }
        };
        return number.orElse(0.0);
    }

    static void refuse(Value value, String expected) {
        if (!value.isAbsent()) {
            value.reject(expected);
        }
    }
}
