package io.evenkeel.transport.access;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Someone whose credentials have been checked.
 *
 * @param services the services it may report for: names, or prefixes followed by {@code *}
 */
public record Caller(String name, Set<Right> rights, List<String> services) {
    /** Everyone, where authentication is off. */
    public static final Caller UNRESTRICTED = new Caller("anyone", EnumSet.allOf(Right.class), List.of("*"));

    /** Whoever calls a route that asks for no credentials. */
    public static final Caller ANONYMOUS = new Caller("anonymous", Set.of(), List.of());

    public Caller {
        rights = Set.copyOf(rights);
        services = List.copyOf(services);
    }

    public void require(Right right) {
        if (!rights.contains(right)) {
            throw AccessDeniedException.forbidden(name + " lacks the right to "
                    + right.name().toLowerCase(Locale.ROOT) + "; grant it in the --access file");
        }
    }

    public void requireReportFor(String service) {
        require(Right.REPORT);
        if (!covers(service)) {
            throw AccessDeniedException.forbidden(
                    name + " may not report for " + service + "; add it to the caller's services in the --access file");
        }
    }

    public boolean mayReportCallsTo(String service) {
        return (rights.contains(Right.REPORT_CALLS) || rights.contains(Right.REPORT)) && covers(service);
    }

    private boolean covers(String service) {
        for (String pattern : services) {
            int last = pattern.length() - 1;
            if (pattern.charAt(last) == '*' ? service.regionMatches(0, pattern, 0, last) : service.equals(pattern)) {
                return true;
            }
        }
        return false;
    }
}
