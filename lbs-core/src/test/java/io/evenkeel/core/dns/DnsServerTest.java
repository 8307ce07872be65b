package io.evenkeel.core.dns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.core.xds.XdsServer;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.proto.v1.Followers;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

class DnsServerTest {
    private final List<Runnable> graceEnds = new ArrayList<>();
    private final XdsServer xds = new XdsServer(
            "local",
            () -> 0,
            1,
            () -> Runnable::run,
            (delay, task) -> {
                if (delay.equals(Duration.ofSeconds(10))) {
                    graceEnds.add(task);
                }
            },
            new SimpleMeterRegistry());

    private long now;
    private long revision;
    private String store = "one";
    private boolean followsStore = true;
    private InetAddress asker = InetAddresses.forString("192.0.2.1");
    private final Askers askers = new Askers(() -> now);
    private DnsZone zone = new DnsZone(xds::tables, () -> followsStore, ShownServices.ALL, askers);

    @Test
    void theGreatestWeightFillsTheRangeAndADrainedEndpointIsLeftOut() throws IOException {
        Endpoint drained =
                new Endpoint(Address.parse("10.0.0.3:80"), "", "", Map.of(), 0, Endpoint.State.DRAINING, Map.of(), 1);
        put("cart", List.of(endpoint("10.0.0.1:80", 100), endpoint("10.0.0.1:81", 400), drained));

        Message answer = srv("cart");

        assertThat(answer.getHeader().getFlag(Flags.AA)).isTrue();
        assertThat(answer.getHeader().getFlag(Flags.RA)).isFalse();
        assertThat(data(answer, Section.ANSWER))
                .containsExactly("0 16384 80 10-0-0-1-80.evenkeel.", "0 65535 81 10-0-0-1-81.evenkeel.");
        assertThat(data(answer, Section.ADDITIONAL)).containsExactly("10.0.0.1", "10.0.0.1");
    }

    @Test
    void aStandbyHasALaterPriorityAndNoWeight() {
        Assignment assignment = new Assignment(List.of(
                List.of(new Assignment.Target(endpoint("10.0.0.1:80", 1), "", 1)),
                List.of(new Assignment.Target(endpoint("10.0.0.2:80", 1), "", 7))));

        assertThat(SrvRecords.of(Name.root, assignment).services())
                .map(Record::rdataToString)
                .containsExactly("0 65535 80 10-0-0-1-80.evenkeel.", "1 0 80 10-0-0-2-80.evenkeel.");
    }

    @Test
    void anyTargetResolvesToItsAddressBeforeAnyTableIsKnown() throws IOException {
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            byte[] bytes = new byte[i % 2 == 0 ? 4 : 16];
            random.nextBytes(bytes);
            bytes[0] = 10;
            InetAddress ip = InetAddress.getByAddress(bytes);
            String target =
                    DnsNames.target(Address.of(ip, 1 + random.nextInt(65_535))).toString();

            assertThat(data(ask(target, i % 2 == 0 ? Type.A : Type.AAAA), Section.ANSWER))
                    .map(InetAddresses::forString)
                    .containsExactly(ip);
            Message other = ask(target, i % 2 == 0 ? Type.AAAA : Type.A);
            assertThat(other.getRcode()).isEqualTo(Rcode.NOERROR);
            assertThat(other.getSection(Section.ANSWER)).isEmpty();
        }
    }

    @Test
    void aServiceIsDeniedOnlyWhenThatIsCertain() throws IOException {
        assertThat(srv("cart").getRcode()).as("before the first tables").isEqualTo(Rcode.SERVFAIL);
        put("other", fleet(1));
        assertThat(srv("cart").getRcode()).as("while services register").isEqualTo(Rcode.SERVFAIL);
        graceEnds.forEach(Runnable::run);
        assertThat(srv("cart").getRcode()).isEqualTo(Rcode.NXDOMAIN);

        followsStore = false;
        assertThat(srv("cart").getRcode()).as("while the store is away").isEqualTo(Rcode.SERVFAIL);
        assertThat(srv("other").getSection(Section.ANSWER)).hasSize(1);

        followsStore = true;
        apply(
                Map.of(),
                Set.of(),
                Map.of(
                        "Cart",
                        UnreadableValueException.damaged(new StoreKey("tables", "Cart"), revision, "wrong checksum")));
        assertThat(srv("cart").getRcode()).as("if its table is damaged").isEqualTo(Rcode.SERVFAIL);
    }

    @Test
    void aWipedStoreTakesNothingAwayButAnEmptiedOrRemovedServiceIsGone() throws IOException {
        put("Cart", fleet(2));
        store = "two";
        apply(Map.of(), Set.of("Cart"), Map.of());
        graceEnds.forEach(Runnable::run);
        assertThat(srv("cart").getSection(Section.ANSWER)).hasSize(2);

        put("Cart", List.of());
        assertThat(srv("cart").getRcode()).isEqualTo(Rcode.NXDOMAIN);
        put("Cart", fleet(1));
        apply(Map.of(), Set.of("Cart"), Map.of());
        assertThat(srv("cart").getRcode()).isEqualTo(Rcode.NXDOMAIN);
    }

    @Test
    void everyServiceHasANameOfItsOwnAndCaseMattersOnlyBetweenTwins() throws IOException {
        List<String> services =
                List.of("cart", "Cart", "CART", "Shop.v1", "a..b", "end.", "x".repeat(64), "y.".repeat(126) + "y");
        IntStream.range(0, services.size()).forEach(i -> put(services.get(i), fleet(i + 1)));

        for (String service : services) {
            assertThat(ask(DnsNames.SRV_PREFIX + DnsNames.domain(service) + ".", Type.SRV)
                            .getSection(Section.ANSWER))
                    .hasSize(services.indexOf(service) + 1);
        }
        assertThat(ask("_HTTP._tcp.sHOP.V1.EvenKeel.", Type.SRV).getSection(Section.ANSWER))
                .hasSize(4);
        assertThat(srv("Cart").getSection(Section.ANSWER)).hasSize(2);
        assertThat(srv("cArt").getRcode()).isEqualTo(Rcode.SERVFAIL);
    }

    @Test
    void aHiddenServiceLooksLikeOneThatDoesNotExist() throws IOException {
        zone = new DnsZone(xds::tables, () -> true, new ShownServices("flag", List.of("cart", "web-*")), askers);
        List.of("Cart", "secret", "Secret", "web-1", "WEB-2").forEach(service -> put(service, fleet(1)));
        graceEnds.forEach(Runnable::run);

        assertThat(srv("web-1").getSection(Section.ANSWER)).hasSize(1);
        for (String name : List.of("secret", "missing", DnsNames.labels("Secret"), DnsNames.labels("Cart"))) {
            assertThat(srv(name).getRcode()).as(name).isEqualTo(Rcode.REFUSED);
        }
        for (String name : List.of("Cart", "WEB-2", "web-3", "web-1~shard=1")) {
            assertThat(srv(name).getRcode()).as(name).isEqualTo(Rcode.NXDOMAIN);
        }
        assertThatThrownBy(() -> new ShownServices("flag", List.of("a*b"))).isInstanceOf(InvalidValueException.class);
    }

    @Test
    void anAnswerHasEveryEndpointOrIsMarkedAndHasNone() throws IOException {
        Random random = new Random(2);
        Set<Boolean> outcomes = new HashSet<>();
        for (int i = 0; i < 200; i++) {
            int size = 1 + random.nextInt(60);
            int room = i % 4 == 0 ? 0 : random.nextInt(3000);
            put("cart", fleet(size));
            Message query = query("_http._tcp.cart.evenkeel.", Type.SRV);
            if (room > 0) {
                query.addRecord(new OPTRecord(room, 0, 0), Section.ADDITIONAL);
            }

            byte[] wire = send(query.toWire(), true).orElseThrow();

            Message answer = new Message(wire);
            boolean truncated = answer.getHeader().getFlag(Flags.TC);
            outcomes.add(truncated);
            assertThat(wire.length).isLessThanOrEqualTo(Math.max(512, room));
            assertThat(answer.getSection(Section.ANSWER)).hasSize(truncated ? 0 : size);
            assertThat(answer.getOPT() != null).isEqualTo(room > 0);
        }
        assertThat(outcomes).hasSize(2);
    }

    @Test
    void theLargestServiceFitsADatagramAndALargerOneIsATrouble() throws IOException {
        String longest = ("x".repeat(57) + ".").repeat(4) + "x";
        IntFunction<List<Endpoint>> ipv6 = size -> IntStream.range(0, size)
                .mapToObj(i -> endpoint("[2001:db8::" + Integer.toHexString(i) + "]:65535", 1))
                .toList();
        put(longest, ipv6.apply(DnsNames.MAX_ENDPOINTS));
        Message query = query("_http._tcp." + longest + ".evenkeel.", Type.SRV);
        query.addRecord(new OPTRecord(65_535, 0, 0), Section.ADDITIONAL);
        byte[] wire = send(query.toWire(), true).orElseThrow();
        assertThat(wire.length).isLessThanOrEqualTo(65_507);
        assertThat(new Message(wire).getSection(Section.ANSWER)).hasSize(DnsNames.MAX_ENDPOINTS);
        assertThat(askers.troubles()).isEmpty();

        put(longest, ipv6.apply(DnsNames.MAX_ENDPOINTS + 1));

        Message answer = srv(longest);
        assertThat(answer.getHeader().getFlag(Flags.TC)).isTrue();
        assertThat(answer.getSection(Section.ANSWER)).isEmpty();
        assertThat(askers.troubles()).singleElement().asString().contains("1001 endpoints", "subset");
        assertThat(lag(longest).getBehind()).isEqualTo(1);
    }

    @Test
    void theAskersAddressChoosesItsSubset() throws IOException {
        ClientSettings subsets = new ClientSettings(
                ClientSettings.Picker.WEIGHTED, OptionalInt.of(5), false, Map.of(), false, ClusterSettings.DEFAULTS);
        apply(
                Map.of("cart", new Stored<>(new RoutingTable("cart", subsets, fleet(2000)), ++revision)),
                Set.of(),
                Map.of());

        List<String> first = data(srv("cart"), Section.ANSWER);
        assertThat(first).hasSize(5).isEqualTo(data(srv("cart"), Section.ANSWER));
        asker = InetAddresses.forString("192.0.2.2");
        assertThat(data(srv("cart"), Section.ANSWER)).hasSize(5).isNotEqualTo(first);
    }

    @Test
    void anAskerIsAClientAndIsBehindWhileAnOlderAnswerMayBeInUse() throws IOException {
        FollowersQuery cart = FollowersQuery.newBuilder().addServices("cart").build();
        put("cart", fleet(2));
        assertThat(srv("cart").getSection(Section.ANSWER)).hasSize(2);
        put("cart", fleet(1));
        now += Askers.IN_USE.toNanos() - 1;
        assertThat(srv("cart").getSection(Section.ANSWER)).hasSize(1);
        assertThat(lag("cart").getNodesList()).containsExactly("192.0.2.1");

        now += 1;
        assertThat(lag("cart").getBehind()).isZero();
        assertThat(lag("cart").getStreams()).isEqualTo(1);
        assertThat(askers.addTo(Followers.getDefaultInstance(), cart).getServicesMap())
                .containsKey("cart");

        now += Askers.MEMORY.toNanos();
        askers.expire();
        assertThat(askers.addTo(Followers.getDefaultInstance(), cart).getServicesMap())
                .isEmpty();
    }

    @Test
    void anAskerThatIsSlowToComeBackIsWaitedFor() throws IOException {
        put("cart", fleet(2));
        assertThat(srv("cart").getSection(Section.ANSWER)).hasSize(2);
        put("cart", fleet(1));
        now += Askers.PATIENCE.toNanos() - 1;
        asker = InetAddresses.forString("192.0.2.2");
        assertThat(srv("cart").getSection(Section.ANSWER)).hasSize(1);
        assertThat(lag("cart").getNodesList()).containsExactly("192.0.2.1");

        now += 1;
        assertThat(lag("cart").getBehind()).isZero();
    }

    @Test
    void aTruncatedAnswerLeavesItsAskerBehind() throws IOException {
        put("cart", fleet(50));
        byte[] query = query("_http._tcp.cart.evenkeel.", Type.SRV).toWire();
        assertThat(send(query, true)).isPresent();
        assertThat(lag("cart").getBehind()).isEqualTo(1);

        assertThat(send(query, false)).isPresent();
        assertThat(send(query, true)).isPresent();
        assertThat(lag("cart").getBehind()).isZero();
    }

    @Test
    void anAddressGetsOnlySoManyLargeDatagramsOfAServiceInASecond() {
        put("cart", fleet(500));
        put("other", fleet(500));
        DnsServer server = new DnsServer(zone, () -> now, new SimpleMeterRegistry());
        int whole = answerBytes(server, "cart", true);
        for (int sent = whole; sent < DatagramAllowance.BYTES; sent += whole) {
            assertThat(answerBytes(server, "cart", true)).isEqualTo(whole);
        }

        assertThat(answerBytes(server, "CART", true)).isLessThan(100);
        assertThat(answerBytes(server, "cart", false)).isEqualTo(whole);
        assertThat(answerBytes(server, "other", true)).isGreaterThanOrEqualTo(whole);
        now += DatagramAllowance.PERIOD.toNanos();
        assertThat(answerBytes(server, "cart", true)).isEqualTo(whole);
    }

    @Test
    void itAnswersOnlyPlainQuestionsAboutItsOwnZone() throws IOException {
        assertThat(ask("example.org.", Type.A).getRcode()).isEqualTo(Rcode.REFUSED);
        assertThat(ask("evenkeel.", Type.AXFR).getRcode()).isEqualTo(Rcode.REFUSED);
        assertThat(ask("evenkeel.", Type.SOA).getSection(Section.ANSWER)).hasSize(1);
        assertThat(ask("_tcp.cart.evenkeel.", Type.A).getRcode()).isEqualTo(Rcode.NOERROR);

        Message update = query("evenkeel.", Type.SOA);
        update.getHeader().setOpcode(Opcode.UPDATE);
        assertThat(exchange(update).getRcode()).isEqualTo(Rcode.NOTIMP);
        Message newer = query("evenkeel.", Type.SOA);
        newer.addRecord(new OPTRecord(512, 0, 1), Section.ADDITIONAL);
        assertThat(exchange(newer).getRcode()).isEqualTo(Rcode.BADVERS);
        assertThat(exchange(new Message(1)).getRcode()).isEqualTo(Rcode.FORMERR);
        assertThat(send(ask("evenkeel.", Type.SOA).toWire(), true)).isEmpty();
    }

    @Test
    void aDamagedQueryGetsAWellFormedAnswerOrNone() throws IOException {
        put("cart", fleet(3));
        Message query = query("_http._tcp.cart.evenkeel.", Type.SRV);
        query.addRecord(new OPTRecord(1232, 0, 0), Section.ADDITIONAL);
        byte[] whole = query.toWire();
        Random random = new Random(3);
        Set<Integer> codes = new HashSet<>();
        for (int i = 0; i < 5000; i++) {
            byte[] bytes = Arrays.copyOf(whole, i % 5 == 0 ? 1 + random.nextInt(2 * whole.length) : whole.length);
            for (int flips = random.nextInt(4); flips > 0; flips--) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(256);
            }
            Optional<byte[]> answer = send(bytes, true);
            if (answer.isPresent()) {
                codes.add(new Message(answer.get()).getRcode());
            }
        }
        assertThat(codes).contains(Rcode.NOERROR, Rcode.FORMERR, Rcode.REFUSED, Rcode.NOTIMP);
    }

    private int answerBytes(DnsServer server, String service, boolean overUdp) {
        Message query = query("_http._tcp." + service + ".evenkeel.", Type.SRV);
        query.addRecord(new OPTRecord(65_535, 0, 0), Section.ADDITIONAL);
        return server.answer(query.toWire(), asker, overUdp).orElseThrow().length;
    }

    private Lag lag(String service) {
        LagQuery query = LagQuery.newBuilder()
                .setService(service)
                .setRevision(revision)
                .setMaxNodes(5)
                .build();
        return askers.addTo(Lag.newBuilder(), query).build();
    }

    private static Endpoint endpoint(String address, int weight) {
        return Endpoint.active(Address.parse(address), weight);
    }

    private static List<Endpoint> fleet(int size) {
        return IntStream.range(0, size)
                .mapToObj(i -> endpoint("10.0." + i / 256 + "." + i % 256 + ":80", 1 + i))
                .toList();
    }

    private void put(String service, List<Endpoint> endpoints) {
        RoutingTable table = new RoutingTable(service, ClientSettings.DEFAULTS, endpoints);
        apply(Map.of(service, new Stored<>(table, ++revision)), Set.of(), Map.of());
    }

    private void apply(
            Map<String, Stored<RoutingTable>> put,
            Set<String> removed,
            Map<String, UnreadableValueException> unreadable) {
        zone.apply(new Changes<>(store, revision, put, removed, unreadable), xds::apply);
    }

    private Message srv(String service) throws IOException {
        return ask("_http._tcp." + service + ".evenkeel.", Type.SRV);
    }

    private Message ask(String name, int type) throws IOException {
        return exchange(query(name, type));
    }

    private static Message query(String name, int type) {
        return Message.newQuery(Record.newRecord(Name.fromConstantString(name), type, DClass.IN));
    }

    private Message exchange(Message query) throws IOException {
        return new Message(send(query.toWire(), false).orElseThrow());
    }

    private Optional<byte[]> send(byte[] query, boolean overUdp) {
        return new DnsServer(zone, () -> now, new SimpleMeterRegistry()).answer(query, asker, overUdp);
    }

    private static List<String> data(Message answer, int section) {
        return Lists.transform(answer.getSection(section), Record::rdataToString);
    }
}
