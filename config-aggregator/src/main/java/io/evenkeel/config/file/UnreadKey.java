package io.evenkeel.config.file;

import com.google.common.collect.Streams;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A key that is valid, but has no effect beside the file's other settings. It is no error, since it may be kept for a way back.
 *
 * @param line of its first use
 */
public record UnreadKey(int line, String field, String warning) {
    /** A strategy of the user's own may read weights, as {@code static} does. */
    private static final Set<String> WITHOUT_WEIGHTS = Set.of("pid", "capacity", "round_robin");

    /** Of a file that has no problems. */
    static List<UnreadKey> in(Fields top, ServiceConfig config) {
        Set<String> strategies = new TreeSet<>(config.strategy().keySet());
        Optional<UnreadKey> weights = top.get("endpoints").list().stream()
                .flatMap(endpoint -> find(endpoint, "weight").stream())
                .findFirst()
                .filter(weight -> WITHOUT_WEIGHTS.containsAll(strategies))
                .map(weight -> new UnreadKey(
                        weight.line(),
                        "endpoints.weight",
                        "weights are not read under strategy " + String.join(" and ", strategies)
                                + "; remove them, or use strategy static"));
        Optional<UnreadKey> gpu = find(top.get("orca"), "gpu")
                .filter(name -> !config.metrics().contains(Metric.GPU))
                .map(name -> new UnreadKey(name.line(), "orca.gpu", "it moves no weight until metrics has gpu"));
        Stream<UnreadKey> queries = Stream.of(Metric.values())
                .filter(metric -> !config.metrics().contains(metric))
                .map(metric -> metric.figure().toString())
                .flatMap(name -> find(top.get("scrape"), name).stream()
                        .map(query -> new UnreadKey(
                                query.line(), "scrape." + name, "it moves no weight until metrics has " + name)));
        return Streams.concat(weights.stream(), gpu.stream(), queries).toList();
    }

    /** One line, in the form that editors and CI logs turn into a link. */
    public String describe(String file) {
        return file + ":" + line + ": warning: " + field + ": " + warning;
    }

    private static Optional<Value> find(Value parent, String key) {
        return (parent.isMapping() ? parent.entries() : List.<Value.Entry>of())
                .stream()
                        .filter(entry -> entry.key().is(key) && !entry.value().isAbsent())
                        .map(Value.Entry::value)
                        .findFirst();
    }
}
