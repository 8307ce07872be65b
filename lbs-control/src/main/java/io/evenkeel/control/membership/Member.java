package io.evenkeel.control.membership;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Report;
import io.evenkeel.control.checkpoint.MemberState;
import io.evenkeel.control.evidence.Cadence;
import io.evenkeel.control.evidence.Evidence;
import io.evenkeel.control.evidence.Reading;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process that serves the service. A restart makes a new member at the same address, so every later stage starts
 * afresh with it. Only this package changes one.
 */
public final class Member {
    /** Two reporters may speak for one address, each with an instance of its own. Neither is a restart twice. */
    private static final int INSTANCES_KEPT = 4;

    final Address address;
    final Evidence evidence;
    final Cadence reports;

    @Nullable
    DiscoveredEndpoint listing;

    String hostname = "";
    String zone = "";
    Map<String, String> labels = Map.of();
    private Map<String, String> reportedLabels = Map.of();
    List<String> instances = List.of();

    /** The reporter's own time of its last report. */
    @Nullable
    Instant reporterTime;

    long heardAt;
    /** Whether it has said so, or is taken to have because the last owner's table has it out of rotation. */
    boolean saidDraining;

    /** Whether it is known to have said so. */
    boolean saidGoodbye;

    /** The file's list has yet to come, or to come again after an edit, so {@link #listing} may be missing or old. */
    boolean awaitsListing;

    int instance;
    boolean drained;
    boolean unhealthy;
    boolean inRotation;
    /** Whether a table has had it, in rotation or out. */
    boolean inTable;

    boolean silent;
    /** Whether the next round waits for its load. */
    boolean awaited;

    double ramp;
    long rampedAt;

    @Nullable
    Endpoint inherited;

    Member(Address address, long now) {
        this.address = address;
        evidence = new Evidence();
        reports = new Cadence();
        heardAt = now;
        rampedAt = now;
    }

    Member(Endpoint row, long now) {
        this(row.address(), now);
        hostname = row.hostname();
        zone = row.zone();
        labels = row.labels();
        reportedLabels = Map.copyOf(Maps.filterKeys(labels, row.reportedLabels()::contains));
        saidDraining = row.weight() == 0;
        saidGoodbye = row.saidGoodbye();
        instance = row.instance();
        inRotation = row.weight() > 0;
        inTable = true;
        silent = row.state() == Endpoint.State.SILENT;
        ramp = row.ramp();
        inherited = inRotation ? row : null;
    }

    Member(MemberState state, long now) {
        address = Address.parse(state.getAddress());
        evidence = new Evidence(state.getInboxesList(), now);
        reports = new Cadence(state.getReports(), now);
        hostname = state.getHostname();
        zone = state.getZone();
        labels = Map.copyOf(state.getLabelsMap());
        reportedLabels = Map.copyOf(Maps.filterKeys(labels, state.getReportedLabelsList()::contains));
        if (state.hasListing()) {
            MemberState.Listing listed = state.getListing();
            listing = new DiscoveredEndpoint(
                    address,
                    listed.getHostname(),
                    listed.getZone(),
                    listedLabels(),
                    listed.getWeight(),
                    listed.getNode(),
                    listed.getInstance());
        }
        instances = List.copyOf(state.getInstancesList());
        reporterTime = state.hasReporterTime() ? Instant.parse(state.getReporterTime()) : null;
        heardAt = now - state.getHeardAge();
        saidDraining = state.getSaidDraining();
        saidGoodbye = state.getSaidGoodbye();
        awaitsListing = state.getAwaitsListing();
        instance = listing == null ? state.getInstance() : listing.fingerprint();
        inRotation = state.getInRotation();
        inTable = state.getInTable();
        silent = state.getSilent();
        ramp = state.getRamp();
        rampedAt = now - state.getRampedAge();
    }

    public Address address() {
        return address;
    }

    public String hostname() {
        return hostname;
    }

    /** The machine that it runs on; empty if that is not known. */
    public String host() {
        return listing == null || listing.node().isEmpty() ? hostname : listing.node();
    }

    public String zone() {
        return zone;
    }

    public Map<String, String> labels() {
        return labels;
    }

    /** The names of those that only its reports give. */
    public Set<String> reportedLabels() {
        return reportedLabels.isEmpty() ? Set.of() : reportedLabels.keySet();
    }

    public double staticWeight() {
        return listing == null ? 1 : listing.weight();
    }

    /** Differs from that of the process before it at its address; empty if neither it nor its listing says. */
    public String process() {
        return (listing == null ? "" : listing.instance()) + (instances.isEmpty() ? "" : instances.get(0));
    }

    /** While it does, {@link #staticWeight} is not to be trusted. */
    public boolean awaitsListing() {
        return awaitsListing;
    }

    /** The {@link DiscoveredEndpoint#fingerprint} of its listing, even if only the last owner saw that. */
    public int instance() {
        return instance;
    }

    public boolean saidGoodbye() {
        return saidGoodbye;
    }

    public Evidence evidence() {
        return evidence;
    }

    public Reading reading() {
        return evidence.reading();
    }

    /** Whether it is not silent, and has a figure for one of these metrics. */
    public boolean isMeasured(Set<Metric> metrics) {
        return !silent
                && metrics.stream().anyMatch(metric -> reading().figures().has(metric.figure()));
    }

    /** Whether an operator has taken it out of rotation. */
    public boolean isDrained() {
        return drained;
    }

    /** Whether it has failed its health check, or has yet to pass one. */
    public boolean isUnhealthy() {
        return unhealthy;
    }

    /** How far slow start has come, from 0 to 1. */
    public double ramp() {
        return ramp;
    }

    /** Its row in the previous owner's table, until it first leaves rotation. */
    public @Nullable Endpoint inherited() {
        return inherited;
    }

    public Endpoint.State state() {
        if (!inRotation) {
            return Endpoint.State.DRAINING;
        }
        if (silent) {
            return Endpoint.State.SILENT;
        }
        return ramp >= 1 ? Endpoint.State.ACTIVE : Endpoint.State.WARMING;
    }

    /** The first instance that is heard of is no restart: the reporter may be what is new. */
    boolean isRestartedBy(Report report) {
        return !report.instance().isEmpty() && !instances.isEmpty() && !instances.contains(report.instance());
    }

    boolean isReplacedBy(DiscoveredEndpoint next) {
        return instance != 0 && next.fingerprint() != 0 && instance != next.fingerprint();
    }

    /** The process that follows this one in the same place. */
    Member restarted(long now) {
        Member next = new Member(address, now);
        next.listing = listing;
        next.awaitsListing = awaitsListing;
        next.instance = instance;
        next.hostname = hostname;
        next.zone = zone;
        next.labels = labels;
        next.reportedLabels = reportedLabels;
        next.instances = instances;
        next.saidDraining = saidDraining;
        next.saidGoodbye = saidGoodbye;
        return next;
    }

    /** Returns whether a table would show a difference. */
    boolean take(Report report) {
        reporterTime = report.time();
        // A new process may be another build, so it keeps none of the labels of the last.
        boolean relabelled =
                (!report.labels().isEmpty() || isRestartedBy(report)) && label(listedLabels(), report.labels());
        if (!report.instance().isEmpty() && !instances.contains(report.instance())) {
            instances = Stream.concat(Stream.of(report.instance()), instances.stream())
                    .limit(INSTANCES_KEPT)
                    .toList();
        }
        boolean changed = saidDraining != report.draining() || saidGoodbye != report.draining();
        saidDraining = report.draining();
        saidGoodbye = report.draining();
        return describe(report.hostname(), report.zone()) || changed || relabelled;
    }

    void take(DiscoveredEndpoint next) {
        // What the listing no longer says is forgotten, until a report says it.
        zone = listing == null || listing.zone().isEmpty() ? zone : "";
        listing = next;
        awaitsListing = false;
        instance = next.fingerprint();
        label(next.labels(), reportedLabels);
        describe("", "");
    }

    void unlist() {
        listing = null;
        awaitsListing = false;
        instance = 0;
        labels = reportedLabels;
    }

    MemberState snapshot(long now) {
        MemberState.Builder state = MemberState.newBuilder()
                .setAddress(address.toString())
                .addAllInboxes(evidence.snapshot(now))
                .setReports(reports.snapshot(now))
                .setHostname(hostname)
                .setZone(zone)
                .putAllLabels(labels)
                .addAllReportedLabels(reportedLabels())
                .addAllInstances(instances)
                .setHeardAge(now - heardAt)
                .setSaidDraining(saidDraining)
                .setSaidGoodbye(saidGoodbye)
                .setAwaitsListing(awaitsListing)
                .setInstance(instance)
                .setInRotation(inRotation)
                .setInTable(inTable)
                .setSilent(silent)
                .setRamp(ramp)
                .setRampedAge(now - rampedAt);
        if (listing != null) {
            state.getListingBuilder()
                    .setHostname(listing.hostname())
                    .setZone(listing.zone())
                    .setWeight(listing.weight())
                    .setNode(listing.node())
                    .setInstance(listing.instance());
        }
        return (reporterTime == null ? state : state.setReporterTime(reporterTime.toString())).build();
    }

    /** From the labels in force, since after a change of owner the listing may be yet to come. */
    private Map<String, String> listedLabels() {
        return Maps.filterKeys(labels, name -> !reportedLabels.containsKey(name));
    }

    /** Where both have a name, the listing wins. Returns whether anything changed. */
    @CanIgnoreReturnValue
    private boolean label(Map<String, String> listed, Map<String, String> reported) {
        Map<String, String> own = Maps.filterKeys(reported, name -> !listed.containsKey(name));
        if (own.equals(reportedLabels) && listed.equals(listedLabels())) {
            return false;
        }
        labels = own.isEmpty()
                ? Map.copyOf(listed)
                : ImmutableMap.<String, String>builder()
                        .putAll(listed)
                        .putAll(own)
                        .buildOrThrow();
        reportedLabels = Map.copyOf(own);
        return true;
    }

    /** A listing overrules a report. */
    @CanIgnoreReturnValue
    private boolean describe(String reportedHostname, String reportedZone) {
        String nextHostname = firstGiven(listing == null ? "" : listing.hostname(), reportedHostname, hostname);
        String nextZone = firstGiven(listing == null ? "" : listing.zone(), reportedZone, zone);
        // Equal texts are not stored: each report has its own copies, which would then outlive it.
        if (nextHostname.equals(hostname) && nextZone.equals(zone)) {
            return false;
        }
        hostname = nextHostname;
        zone = nextZone;
        return true;
    }

    private static String firstGiven(String listed, String reported, String known) {
        return !listed.isEmpty() ? listed : !reported.isEmpty() ? reported : known;
    }
}
