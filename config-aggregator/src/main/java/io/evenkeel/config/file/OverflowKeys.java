package io.evenkeel.config.file;

import io.evenkeel.api.Metric;
import io.evenkeel.api.Names;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads {@code overflow:}. */
final class OverflowKeys {
    private static final String DATACENTERS = "datacenters in order of preference, such as [west]";

    private OverflowKeys() {}

    static Optional<OverflowSettings> read(Fields top) {
        return top.get("overflow").ifPresent().map(value -> {
            Fields fields = value.fields("to", "above");
            return new OverflowSettings(
                    datacenters(fields.get("to").required(DATACENTERS)),
                    fields.get("above")
                            .number(OverflowSettings.LEAST_ABOVE, OverflowSettings.MOST_ABOVE)
                            .orElse(OverflowSettings.DEFAULT_ABOVE));
        });
    }

    /** Requests in flight do not say how full a server is. */
    static void requireFraction(Fields top, ServiceConfig config) {
        if (config.clients().overflow().isPresent() && config.metrics().equals(Set.of(Metric.INFLIGHT))) {
            top.get("overflow")
                    .reject(
                            "only inflight among the metrics",
                            "cpu, gpu or utilization there, to compare with the mark");
        }
    }

    private static List<String> datacenters(Value value) {
        List<Value> items = value.isAbsent() ? List.of() : value.oneOrMany();
        if (value.isList() && (items.isEmpty() || items.size() > ServiceFileParser.MAX_DATACENTERS)) {
            value.reject(
                    items.size() + " datacenters", "1 to " + ServiceFileParser.MAX_DATACENTERS + " " + DATACENTERS);
            return List.of();
        }
        List<String> names = new ArrayList<>();
        for (Value item : items) {
            item.required("a name").as(Names::requireName).ifPresent(name -> {
                if (names.contains(name)) {
                    item.reject("each datacenter once");
                }
                names.add(name);
            });
        }
        return names;
    }
}
