package io.evenkeel.config.file;

import com.google.common.base.Ascii;
import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Names;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads where a service's endpoints come from: {@code endpoints:} or {@code kubernetes:}. */
final class DiscoveryKeys {
    private static final int MAX_LABELS = 64;
    private static final Pattern KUBERNETES_NAME = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");

    private DiscoveryKeys() {}

    static Discovery read(Fields top, String service) {
        Optional<Discovery> fixed = top.get("endpoints").ifPresent().map(DiscoveryKeys::fixed);
        Optional<Discovery> kubernetes = top.get("kubernetes").ifPresent().map(value -> kubernetes(value, service));
        if (fixed.isPresent() && kubernetes.isPresent()) {
            top.get("kubernetes").reject("endpoints as well", "either endpoints or kubernetes");
        }
        return fixed.or(() -> kubernetes).orElse(new Discovery.ByReport());
    }

    /** For a key that has a worker call the endpoints. Without a list, whoever may report could have it dial any address. */
    static void requireList(Fields top, Value key) {
        if (top.get("endpoints").isAbsent() && top.get("kubernetes").isAbsent()) {
            key.reject("endpoints or kubernetes beside it, to say which servers to ask");
        }
    }

    private static Discovery kubernetes(Value value, String service) {
        Fields fields = value.fields("namespace", "service", "port");
        if (!KUBERNETES_NAME.matcher(service).matches()) {
            fields.get("service").required("the Service's name, since Kubernetes allows none called " + service);
        }
        return new Discovery.Kubernetes(
                fields.get("namespace").as(DiscoveryKeys::kubernetesName).orElse("default"),
                fields.get("service").as(DiscoveryKeys::kubernetesName).orElse(service),
                port(fields.get("port")).orElse(""));
    }

    static Optional<String> port(Value value) {
        Optional<String> port = value.as(DiscoveryKeys::kubernetesName);
        return port.filter(text -> text.matches("[0-9]+")).isPresent()
                ? value.integer(1, 65_535).map(String::valueOf)
                : port;
    }

    /** Kubernetes has only lower-case names, so another case can mean nothing else. */
    private static String kubernetesName(String field, String text) {
        String name = Ascii.toLowerCase(text.strip());
        if (!KUBERNETES_NAME.matcher(name).matches()) {
            throw new InvalidValueException(field, text, "a Kubernetes name: up to 63 letters, digits or '-'");
        }
        return name;
    }

    private static Discovery fixed(Value endpoints) {
        List<Value> items = endpoints.list();
        if (items.size() > Limits.ENDPOINTS_PER_SERVICE) {
            endpoints.reject(items.size() + " endpoints", "at most " + Limits.ENDPOINTS_PER_SERVICE);
            return new Discovery.Fixed(List.of());
        }
        List<Listing> listings = new ArrayList<>();
        Map<HostPort, Integer> lines = new HashMap<>();
        for (Value item : items) {
            listing(item).ifPresent(listing -> {
                Integer first = lines.putIfAbsent(listing.address(), item.line());
                if (first != null) {
                    item.reject(
                            listing.address().toString(),
                            "each address once, but this repeats the one on line " + first);
                }
                listings.add(listing);
            });
        }
        return new Discovery.Fixed(listings);
    }

    /** An endpoint is a mapping, or just its address. */
    private static Optional<Listing> listing(Value item) {
        if (!item.isMapping()) {
            return address(item).map(address -> new Listing(address, "", 1, Map.of()));
        }
        Fields fields = item.fields("address", "zone", "weight", "labels");
        String zone = text(fields.get("zone"));
        double weight = fields.get("weight").number(0.001, 1e9).orElse(1.0);
        Map<String, String> labels = labels(fields.get("labels"));
        return address(fields.get("address")).map(address -> new Listing(address, zone, weight, labels));
    }

    private static Optional<HostPort> address(Value value) {
        return value.required("an address, such as 10.0.0.1:8080").as((field, text) -> {
            HostPort address = HostPort.parse(field, text.strip());
            // Asking for the literal refuses wildcard and multicast addresses.
            Optional<Address> literal = address.literal();
            if (literal.isEmpty() && address.port() == 0) {
                throw new InvalidValueException(field, text, "a port from 1 to 65535");
            }
            return address;
        });
    }

    private static Map<String, String> labels(Value value) {
        Map<String, String> labels = new HashMap<>();
        for (Value.Entry entry : value.entries()) {
            if (labels.put(text(entry.key().required("a name for each label")), text(entry.value())) != null) {
                entry.key().reject("each label once");
            }
        }
        if (labels.size() > MAX_LABELS) {
            value.reject(labels.size() + " labels", "at most " + MAX_LABELS);
        }
        return labels;
    }

    private static String text(Value value) {
        return value.as((field, text) -> Names.requireText(field, text.strip())).orElse("");
    }
}
