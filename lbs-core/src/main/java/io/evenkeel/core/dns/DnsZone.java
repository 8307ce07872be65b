package io.evenkeel.core.dns;

import com.google.common.base.Ascii;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.ClientClass;
import io.evenkeel.control.routing.Routes;
import io.evenkeel.core.xds.ServedTables;
import io.evenkeel.core.xds.ServedTables.Served;
import io.evenkeel.db.Changes;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.SOARecord;
import org.xbill.DNS.Type;

/**
 * Answers questions about {@code evenkeel.}. A proxy drops its endpoints at {@code NXDOMAIN} or an empty answer, and keeps
 * them at any other error. So {@code NXDOMAIN} is said only where xDS would empty the assignment, and every doubt is
 * {@code SERVFAIL}.
 */
public final class DnsZone {
    /** Says how long a resolver may remember that something does not exist. */
    static final Record SOA = new SOARecord(
            DnsNames.ZONE,
            DClass.IN,
            SrvRecords.TTL_SECONDS,
            DnsNames.ZONE,
            Name.root,
            1,
            60,
            60,
            60,
            SrvRecords.TTL_SECONDS);

    private static final int MAX_KEPT_ENDPOINTS = 50_000;

    /**
     * @param tooLarge there are records, but no message can hold them
     * @param onSent is to be told whether the message held them all
     */
    record Answer(int code, List<Record> records, List<Record> additional, boolean tooLarge, Consumer<Boolean> onSent) {
        static Answer error(int code) {
            return new Answer(code, List.of(), List.of(), false, whole -> {});
        }

        /** The name exists, and has this record. */
        static Answer ifAsked(int type, Record record) {
            boolean asked = type == record.getType() || type == Type.ANY;
            return new Answer(Rcode.NOERROR, asked ? List.of(record) : List.of(), List.of(), false, whole -> {});
        }
    }

    private record Key(String service, Name asked, ClientClass clients) {}

    private record Built(WeakReference<Routes> from, SrvRecords records) {}

    private final Supplier<ServedTables> tables;
    private final BooleanSupplier followsStore;
    private final ShownServices shown;
    private final Spellings spellings;
    private final Askers askers;
    private final Cache<Key, Built> built = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_KEPT_ENDPOINTS)
            .<Key, Built>weigher((key, value) -> 1 + value.records().services().size())
            .softValues()
            .build();

    /** {@code followsStore} is false while the routing DB may have services that this worker has not heard of. */
    public DnsZone(Supplier<ServedTables> tables, BooleanSupplier followsStore, ShownServices shown, Askers askers) {
        this.tables = tables;
        this.followsStore = followsStore;
        this.shown = shown;
        this.askers = askers;
        spellings = new Spellings(shown);
    }

    /** Learns the names of the changes, around {@code serve}, which is to put them among the served tables. */
    public void apply(Changes<RoutingTable> changes, Consumer<Changes<RoutingTable>> serve) {
        spellings.add(changes.names(), tables.get());
        serve.accept(changes);
        if (!changes.removed().isEmpty()) {
            spellings.retain(tables.get());
        }
    }

    /** {@code asker} is an IP address, which chooses the subset as an xDS client's id does. */
    Answer answer(Name name, int type, String asker) {
        if (!name.subdomain(DnsNames.ZONE)) {
            return Answer.error(Rcode.REFUSED);
        }
        if (name.equals(DnsNames.ZONE)) {
            return Answer.ifAsked(type, SOA);
        }
        String labels = name.relativize(DnsNames.ZONE).toString();
        if (Ascii.toLowerCase(labels).startsWith(DnsNames.SRV_PREFIX)) {
            return ofService(labels.substring(DnsNames.SRV_PREFIX.length()), name, type, asker);
        }
        // Any other name may have a service below it, which resolvers would take NXDOMAIN to deny too (RFC 8020).
        return DnsNames.ipOf(labels)
                .map(ip -> Answer.ifAsked(type, SrvRecords.address(name, ip)))
                .orElse(Answer.error(Rcode.NOERROR));
    }

    private Answer ofService(String asked, Name name, int type, String asker) {
        ServedTables served = tables.get();
        // Shards are not served, and the tables would take one's name for its service's.
        List<String> meant = asked.contains("~") ? List.of() : spellings.meaning(asked, served);
        if (meant.isEmpty()) {
            if (!shown.couldHave(Ascii.toLowerCase(asked))) {
                return Answer.error(Rcode.REFUSED);
            }
            return Answer.error(served.isComplete() && followsStore.getAsBoolean() ? Rcode.NXDOMAIN : Rcode.SERVFAIL);
        }
        String service = meant.get(0);
        Served table = meant.size() == 1 ? served.find(service).orElse(null) : null;
        if (table == null) {
            return Answer.error(Rcode.SERVFAIL);
        }
        if (type != Type.SRV) {
            return Answer.error(Rcode.NOERROR);
        }
        SrvRecords records = records(service, table, name, asker);
        // HAProxy cannot tell an empty answer from a failure, and would go on calling the last endpoint to be drained.
        return new Answer(
                records.endpoints() == 0 ? Rcode.NXDOMAIN : Rcode.NOERROR,
                records.services(),
                records.addresses(),
                records.isTooLarge(),
                whole -> askers.answered(service, asker, table.revision(), records, whole));
    }

    private SrvRecords records(String service, Served table, Name name, String asker) {
        Key key = new Key(service, name, table.routes().classOf(asker, ""));
        Built kept = built.getIfPresent(key);
        if (kept == null || !kept.from().refersTo(table.routes())) {
            kept = new Built(
                    new WeakReference<>(table.routes()),
                    SrvRecords.of(name, table.routes().assign(key.clients())));
            built.put(key, kept);
        }
        return kept.records();
    }
}
