package io.evenkeel.core.dns;

import com.google.common.base.Ascii;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The services that the operator lets anyone see through DNS. */
public final class ShownServices {
    public static final ShownServices ALL = new ShownServices("", List.of("*"));

    private final Set<String> names = new HashSet<>();
    private final Set<String> prefixes = new HashSet<>();

    /** How {@link #names} can be spelt in a question, in lower case. */
    private final Set<String> spellings = new HashSet<>();

    /** Each pattern is a name, or a prefix followed by {@code *}, as in an access file. */
    public ShownServices(String flag, List<String> patterns) {
        for (String pattern : patterns) {
            String stem = pattern.endsWith("*") ? pattern.substring(0, pattern.length() - 1) : pattern;
            if (!Names.isName(stem) && !pattern.equals("*")) {
                throw new InvalidValueException(flag, pattern, "a service's name, or the start of some followed by *");
            }
            (stem.equals(pattern) ? names : prefixes).add(stem);
        }
        names.forEach(name -> spellings.addAll(List.of(Ascii.toLowerCase(name), DnsNames.labels(name))));
    }

    boolean has(String service) {
        return names.contains(service) || prefixes.stream().anyMatch(service::startsWith);
    }

    /** Whether a question's name, in lower case, could mean one of them. It tells nothing of which services exist. */
    boolean couldHave(String asked) {
        return spellings.contains(asked)
                || prefixes.stream().map(Ascii::toLowerCase).anyMatch(asked::startsWith);
    }
}
