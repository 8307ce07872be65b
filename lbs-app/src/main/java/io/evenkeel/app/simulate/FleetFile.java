package io.evenkeel.app.simulate;

import io.evenkeel.api.Limits;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.config.yaml.Document;
import io.evenkeel.config.yaml.Fields;
import io.evenkeel.config.yaml.Value;
import io.evenkeel.core.simulation.Scenario;
import io.evenkeel.core.simulation.Scenario.Kind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads a model fleet from YAML. */
final class FleetFile {
    static final int MAX_ROUNDS = 100_000;

    private static final int MAX_EVENTS = 1000;
    private static final long MAX_CONNECTIONS = 20_000_000;

    private FleetFile() {}

    /** The result stands only if the document has no problems afterwards. */
    static Scenario read(Document document) {
        Fields top = document.root().fields("endpoints", "clients", "reports", "metrics", "events");
        Scenario.Servers servers = servers(top.get("endpoints"));
        Fields reports = top.get("reports").fields("noise", "every", "lag");
        Set<Metric> metrics = items(top.get("metrics")).stream()
                .flatMap(item -> item.keyword(Metric.class).stream())
                .collect(Collectors.toSet());
        List<Value> events = top.get("events").list();
        if (events.size() > MAX_EVENTS) {
            top.get("events").reject(events.size() + " events", "at most " + MAX_EVENTS);
        }
        return new Scenario(
                servers,
                clients(top.get("clients"), servers.count()),
                new Scenario.Reports(
                        reports.get("noise").number(0, 0.7).orElse(0.02),
                        reports.get("every").integer(1, 10).orElse(1),
                        reports.get("lag").number(0, 100).orElse(0.0)),
                metrics.isEmpty() ? ServiceConfig.defaults("any").metrics() : metrics,
                events.stream()
                        .flatMap(event -> event(event, servers.count()).stream())
                        .toList());
    }

    private static Scenario.Servers servers(Value value) {
        Fields fields = value.fields("count", "hardware", "workers", "by_cores", "background");
        List<Double> hardware = items(fields.get("hardware")).stream()
                .flatMap(item -> item.number(0.01, 100).stream())
                .toList();
        return new Scenario.Servers(
                fields.get("count").integer(1, Limits.ENDPOINTS_PER_SERVICE).orElse(100),
                hardware.isEmpty() ? List.of(1.0) : hardware,
                fields.get("workers").integer(1, 100_000).orElse(32),
                fields.get("by_cores").bool().orElse(false),
                fields.get("background").number(0, 1).orElse(0.0));
    }

    private static Scenario.Clients clients(Value value, int endpoints) {
        Fields fields = value.fields("count", "subset", "utilization", "swing", "delay");
        int count = fields.get("count").integer(1, 1_000_000).orElse(1000);
        int subset = fields.get("subset").integer(1, endpoints).orElse(0);
        if ((long) count * subset > MAX_CONNECTIONS) {
            fields.get("subset").reject("count times subset of at most " + MAX_CONNECTIONS);
        }
        return new Scenario.Clients(
                count,
                subset,
                fields.get("utilization").number(0.0001, 2).orElse(0.5),
                fields.get("swing").number(0, 1).orElse(0.0),
                fields.get("delay").integer(0, 100).orElse(1));
    }

    private static Optional<Scenario.Event> event(Value event, int endpoints) {
        Fields fields = event.fields("at", "kind", "first", "count", "value");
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
                    if (kind == Kind.DEMAND) {
                        refuse(fields.get("first"), "nothing: demand is the whole service's");
                        refuse(fields.get("count"), "nothing: demand is the whole service's");
                    }
                    return new Scenario.Event(at, kind, first, count, value(kind, fields.get("value")));
                });
    }

    private static double value(Kind kind, Value value) {
        Optional<Double> number = switch (kind) {
            case DEMAND, MISREPORT -> value.required("a factor").number(0, 1000);
            case CAPACITY -> value.required("a factor").number(0.001, 1000);
            case STALL -> value.required("a factor").number(1, 1000);
            case ERRORS -> value.required("the fraction that fails").number(0, 1);
            case STICK, MUTE, UNMUTE, JOIN, LEAVE -> {
                refuse(value, "nothing: this kind of event has no value");
                yield Optional.empty();
            }
        };
        return number.orElse(0.0);
    }

    private static void refuse(Value value, String expected) {
        if (!value.isAbsent()) {
            value.reject(expected);
        }
    }

    private static List<Value> items(Value value) {
        return value.isList() ? value.list() : List.of(value);
    }
}
