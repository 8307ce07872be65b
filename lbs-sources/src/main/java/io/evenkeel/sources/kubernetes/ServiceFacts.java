package io.evenkeel.sources.kubernetes;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What matters of a Service.
 *
 * @param ports those for TCP
 * @param annotatedPort the port that the annotation names, if it names one
 * @param settings of one that opts in, cut off where they are already too long
 */
record ServiceFacts(List<Port> ports, boolean prefersIpv6, boolean optsIn, String annotatedPort, String settings) {
    /** @param name empty for the one unnamed port that a Service may have */
    record Port(String name, int number) {
        @Override
        public String toString() {
            return name.isEmpty() ? String.valueOf(number) : name + " (" + number + ")";
        }
    }

    static ServiceFacts of(Service service) {
        String annotation =
                Ascii.toLowerCase(service.getMetadata().getAnnotations().getOrDefault(Annotations.KEY, "false"));
        return new ServiceFacts(
                service.getSpec().getPorts().stream()
                        .filter(port -> port.getProtocol().equals("TCP"))
                        .map(port -> new Port(requireNonNullElse(port.getName(), ""), port.getPort()))
                        .toList(),
                service.getSpec().getIpFamilies().indexOf("IPv6") == 0,
                !annotation.equals("false"),
                annotation.equals("true") || annotation.equals("false") ? "" : annotation,
                annotation.equals("false") ? "" : settings(service));
    }

    private static String settings(Service service) {
        String text = service.getMetadata().getAnnotations().getOrDefault(Annotations.SETTINGS_KEY, "");
        return Ascii.truncate(text, Limits.SETTINGS_ANNOTATION_BYTES + 1, "");
    }

    /** The port with this name or number. Given neither, it is the annotation's port, or else the only one. */
    Optional<Port> port(String wanted) {
        String choice = choice(wanted);
        if (choice.isEmpty()) {
            return ports.size() == 1 ? Optional.of(ports.get(0)) : Optional.empty();
        }
        return ports.stream()
                .filter(port -> port.name().equals(choice)
                        || String.valueOf(port.number()).equals(choice))
                .findFirst();
    }

    /** Says why {@link #port} found none. */
    String explainNoPort(String wanted) {
        if (ports.isEmpty()) {
            return "has no TCP port";
        }
        String choice = choice(wanted);
        return (choice.isEmpty()
                        ? "has several ports"
                        : "has no port \"" + InvalidValueException.printable(choice) + "\"")
                + "; name one of " + ports.stream().map(Port::toString).collect(Collectors.joining(", "))
                + " in kubernetes.port or in the annotation " + Annotations.KEY;
    }

    private String choice(String wanted) {
        return wanted.isEmpty() ? annotatedPort : wanted;
    }
}
