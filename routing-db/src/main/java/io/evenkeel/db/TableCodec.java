package io.evenkeel.db;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OwnerNotes;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.Shares;
import io.evenkeel.db.proto.Protos.Table;
import io.evenkeel.db.settings.ConfigJson;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Routing tables as {@code stored.proto} has them. Enum constants have the same names on both sides. */
final class TableCodec implements Codec<RoutingTable> {
    private static final ObjectMapper JSON = new ObjectMapper();
    /** Zones and the names of strategies, which would be a third of each row in every process. */
    private static final Interner<String> WORDS = Interners.newWeakInterner();

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(RoutingTable table) {
        Table.Builder stored = Table.newBuilder()
                .setService(table.service())
                .setAnnotated(table.optedIn())
                .setHasFile(table.notes().hasFile())
                .setListSource(table.notes().listSource())
                .setHadClients(table.notes().hadClients())
                .setAnnotatedSettings(table.notes().optInSettings())
                .setClients(ConfigJson.write(table.clients()).toString());
        table.endpoints().forEach(endpoint -> stored.addEndpoints(encode(endpoint)));
        stored.putAllSpill(encode(table.spill())).putAllOverflow(table.shares().overflow());
        table.shares()
                .sides()
                .forEach((name, side) -> stored.putSides(
                        name,
                        Table.Side.newBuilder()
                                .setShare(side.share())
                                .setCutBecause(side.cutBecause())
                                .putAllSpill(encode(side.spill()))
                                .build()));
        table.remote()
                .forEach((datacenter, endpoints) -> stored.putRemote(
                        datacenter,
                        Table.Rows.newBuilder()
                                .addAllRows(Lists.transform(endpoints, TableCodec::encode))
                                .build()));
        table.drained().forEach(address -> stored.addDrained(address.toString()));
        table.notes()
                .drainedInstances()
                .forEach((address, instance) -> stored.putDrainedInstances(address.toString(), instance));
        table.notes().unhealthy().forEach(address -> stored.addUnhealthy(address.toString()));
        table.raised()
                .ifPresent(raised -> stored.getRaisedBuilder()
                        .setAddress(raised.address().toString())
                        .setFactor(raised.factor())
                        .setLastsMillis((int) raised.lasts().toMillis())
                        .setSerial(raised.serial()));
        return stored.build().toByteArray();
    }

    @Override
    public RoutingTable decode(int format, byte[] bytes) throws IOException {
        Table stored = Table.parseFrom(bytes);
        return new RoutingTable(
                stored.getService(),
                ConfigJson.readClients(JSON.readTree(stored.getClients())),
                Lists.transform(stored.getEndpointsList(), TableCodec::decode),
                Maps.transformValues(stored.getSpillMap(), Table.Shares::getByZoneMap),
                Maps.transformValues(
                        stored.getRemoteMap(), rows -> Lists.transform(rows.getRowsList(), TableCodec::decode)),
                addresses(stored.getDrainedList()),
                stored.getAnnotated(),
                shares(stored),
                notes(stored),
                stored.hasRaised() ? Optional.of(decode(stored.getRaised())) : Optional.empty());
    }

    private static Map<String, Table.Shares> encode(Map<String, Map<String, Double>> spill) {
        return Maps.transformValues(
                spill, row -> Table.Shares.newBuilder().putAllByZone(row).build());
    }

    private static Shares shares(Table stored) {
        return new Shares(
                Maps.transformValues(
                        stored.getSidesMap(),
                        side -> new Shares.Side(
                                side.getShare(),
                                side.getCutBecause(),
                                Maps.transformValues(side.getSpillMap(), Table.Shares::getByZoneMap))),
                stored.getOverflowMap());
    }

    private static OwnerNotes notes(Table stored) {
        Map<Address, Integer> drained = new HashMap<>();
        stored.getDrainedInstancesMap().forEach((address, instance) -> drained.put(Address.parse(address), instance));
        return new OwnerNotes(
                stored.getHasFile(),
                stored.getListSource(),
                stored.getHadClients(),
                drained,
                addresses(stored.getUnhealthyList()),
                stored.getAnnotatedSettings());
    }

    private static Set<Address> addresses(List<String> texts) {
        return texts.stream().map(Address::parse).collect(Collectors.toSet());
    }

    private static Table.Row encode(Endpoint endpoint) {
        Table.Row.Builder row = Table.Row.newBuilder()
                .setAddress(endpoint.address().toString())
                .setHostname(endpoint.hostname())
                .setZone(endpoint.zone())
                .putAllLabels(endpoint.labels())
                .setWeight(endpoint.weight())
                .setState(Table.State.valueOf(endpoint.state().name()))
                .putAllProposals(endpoint.proposals())
                .setProvenWeight(endpoint.provenWeight())
                .setInstance(endpoint.instance())
                .setSaidGoodbye(endpoint.saidGoodbye())
                .addAllReportedLabels(new TreeSet<>(endpoint.reportedLabels()));
        return (endpoint.ramp() == 1 ? row : row.setRamp(endpoint.ramp())).build();
    }

    private static RaisedWeight decode(Table.Raised raised) {
        return new RaisedWeight(
                Address.parse(raised.getAddress()),
                raised.getFactor(),
                Duration.ofMillis(raised.getLastsMillis()),
                raised.getSerial());
    }

    private static Endpoint decode(Table.Row row) {
        Map<String, Integer> proposals = new HashMap<>();
        row.getProposalsMap().forEach((strategy, weight) -> proposals.put(WORDS.intern(strategy), weight));
        return new Endpoint(
                Address.parse(row.getAddress()),
                row.getHostname(),
                WORDS.intern(row.getZone()),
                row.getLabelsMap(),
                row.getWeight(),
                Endpoint.State.valueOf(row.getState().name()),
                proposals,
                row.hasRamp() ? row.getRamp() : 1,
                row.getProvenWeight(),
                row.getInstance(),
                row.getSaidGoodbye(),
                Set.copyOf(row.getReportedLabelsList()));
    }
}
