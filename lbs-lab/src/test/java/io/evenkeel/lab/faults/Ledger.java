package io.evenkeel.lab.faults;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.proto.Protos.Table;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.lab.harness.Lab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.zip.InflaterInputStream;

/**
 * What the store has held. It reads the tables and then the registrations, over and over, on a connection that is never
 * cut. It shares neither the product's watches nor its decoding.
 */
final class Ledger {
    private static final String TABLES = "folders/tables";
    private static final String WORKERS = "groups/workers";

    /** Shorter than the time between two rounds, so that hardly a table is missed. */
    private static final Duration PAUSE = Fleet.INTERVAL.dividedBy(3);

    /**
     * One reading.
     *
     * @param writes the tables that differ from the last reading's
     * @param registrations the revision at which each was made, read after the tables
     */
    record Page(List<Write> writes, Map<String, Long> registrations) {}

    private final Store store;

    // Guarded by this.
    private final List<Page> pages = new ArrayList<>();
    private final Map<String, Write> latest = new HashMap<>();
    private Set<String> services = Set.of();

    Ledger(Lab lab, Datacenter datacenter) {
        store = datacenter.kind().connect(datacenter.store());
        lab.own(store::close);
        Ticker.start(lab, "ledger", PAUSE, this::read);
    }

    synchronized List<Page> pages() {
        return List.copyOf(pages);
    }

    /** In the order in which they were seen. */
    List<Write> writes() {
        return pages().stream().flatMap(page -> page.writes().stream()).toList();
    }

    synchronized Optional<Write> latest(String service) {
        return Optional.ofNullable(latest.get(service));
    }

    /** The highest revision seen. */
    synchronized long revision() {
        return latest.values().stream().mapToLong(Write::revision).max().orElse(0);
    }

    /** The services that have a table now. */
    synchronized Set<String> services() {
        return services;
    }

    synchronized List<StoreKey> registrations() {
        return pages.isEmpty()
                ? List.of()
                : pages.get(pages.size() - 1).registrations().keySet().stream()
                        .map(name -> new StoreKey(WORKERS, name))
                        .toList();
    }

    private void read() {
        try {
            add(store.list(TABLES).put(), store.list(WORKERS).put());
        } catch (StoreUnavailableException e) {
            // The next page covers the gap.
        }
    }

    private synchronized void add(Map<String, Entry> tables, Map<String, Entry> registrations) {
        List<Write> writes = new ArrayList<>();
        tables.forEach((service, entry) -> {
            if (latest(service)
                    .filter(known -> known.revision() == entry.revision())
                    .isEmpty()) {
                Write write = decode(service, entry);
                latest.put(service, write);
                writes.add(write);
            }
        });
        services = Set.copyOf(tables.keySet());
        pages.add(new Page(writes, ImmutableMap.copyOf(Maps.transformValues(registrations, Entry::revision))));
    }

    private static Write decode(String service, Entry entry) {
        try {
            Envelope envelope =
                    Envelope.parseFrom(entry.value().substring(1, entry.value().size() - Integer.BYTES));
            ByteString body = envelope.getInline();
            Table table = Table.parseFrom(
                    envelope.getDeflated() ? new InflaterInputStream(body.newInput()) : body.newInput());
            return new Write(
                    service,
                    entry.revision(),
                    envelope.getWriter(),
                    table.getEndpointsList().stream()
                            .collect(Collectors.toMap(Table.Row::getAddress, Table.Row::getWeight)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
