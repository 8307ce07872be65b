package io.evenkeel.core.dns;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.evenkeel.core.xds.ServedTables;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Finds the service that a question means, since proxies and resolvers change the case of what they ask for. */
final class Spellings {
    private final ShownServices shown;

    /** The few services that DNS cannot spell exactly, each by its name in lower case and by its digest. */
    private final SetMultimap<String, String> inexact = HashMultimap.create();

    Spellings(ShownServices shown) {
        this.shown = shown;
    }

    /** Call before these services are served, so that none is taken for missing. */
    synchronized void add(Collection<String> services, ServedTables served) {
        for (String service : services) {
            if (!served.has(service) && !DnsNames.labels(service).equals(service)) {
                inexact.put(Ascii.toLowerCase(service), service);
                inexact.put(DnsNames.labels(service), service);
            }
        }
    }

    synchronized void retain(ServedTables served) {
        inexact.values().removeIf(service -> !served.has(service));
    }

    /** The service that is spelt exactly so, or else all that differ from it in case alone. Only those that are shown. */
    synchronized List<String> meaning(String asked, ServedTables served) {
        if (shown.has(asked) && served.has(asked)) {
            return List.of(asked);
        }
        String lower = Ascii.toLowerCase(asked);
        return Stream.concat(Stream.of(lower), inexact.get(lower).stream())
                .distinct()
                .filter(service -> shown.has(service) && served.has(service))
                .toList();
    }
}
