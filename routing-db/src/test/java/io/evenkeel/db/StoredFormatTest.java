package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.OwnerNotes;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.proto.SavedProtos.SavedFolder;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.testkit.Records;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The bytes here were written by format 1. They are never regenerated: every release must go on reading them. */
class StoredFormatTest {
    private static final StoreKey KEY = new StoreKey("folders/tables", "checkout");
    private static final String SMALL =
            "01080110011af50278016d504d4b033110b5d682448576c14bf1624e4556c96e5b2d01295ebc7bf024b264b353"
                    + "1bbbcdaed96ceb07fd3f1efc31fd19e22ff0e8645b0aa2c921cc9b37f3de0bd995639093acb4ded7f61bcd959c"
                    + "80a19ce6a1a43e7dcd34446234525ad917ca47222dc0a7322d0beb58c83799cd6496e284286d862332d31aa48d"
                    + "ac9a026ec54658385819592a1bc506042a146e782a9ea3355d651aa180853dbf8273d089d20f9181a7120afbab"
                    + "f73f668d02a485fdf3854f51385560a2042c7ac1e54e0eb488534828b7a6c4144a63869970d6fbce213caea895"
                    + "730403e650e771d3c9c148d098a9cfaaa005c8d2aa194423a1d2d238fdae4fd745b4610ffa0bf494c20c50acfa"
                    + "c345fb921c04ecccdd800fd880798d39c4a717ed9aa084348ab1308957eb763e6e588def927aae92e6f7edd556"
                    + "7596c3f62169dd858c053c89079c07f7bcd7ebb23a3d2635e11d917d7c5a2beee7d055f1ba5a0e4fda64678e3f"
                    + "ea79a449f6d042b0b6d079bf0effeefc017d9ea3396f4e6344";
    private static final String DEFLATED =
            "01080110011a1c78014b2d4bcdcb4e4dcd51481d658c06c2684a18885c0000dd5a576c088c4c50";
    private static final String MEMBER = "0108011a140a027731120e31302e302e302e393a3138303031822dd369";

    private static final RoutingTable TABLE = new RoutingTable(
            "checkout",
            Records.with(ClientSettings.DEFAULTS, "picker", ClientSettings.Picker.P2C),
            List.of(
                    new Endpoint(
                            Address.parse("10.0.0.1:8080"),
                            "web-7",
                            "a",
                            Map.of("shard", "3"),
                            10_412,
                            Endpoint.State.WARMING,
                            Map.of("pid", 11_000),
                            0.25),
                    new Endpoint(
                            Address.parse("[2001:db8::1]:443"),
                            "",
                            "",
                            Map.of(),
                            0,
                            Endpoint.State.DRAINING,
                            Map.of(),
                            1)),
            Map.of("a", Map.of("a", 0.75, "b", 0.25)),
            Map.of("west", List.of(Endpoint.active(Address.parse("10.1.0.1:80"), 9_000))),
            Set.of(Address.parse("[2001:db8::1]:443")),
            false);

    @Test
    void aTableOfFormatOneIsRead() {

        assertThat(read(hex(SMALL), new TableCodec())).isEqualTo(TABLE);
    }

    @Test
    void aRaisedWeightIsStoredBesideTheRows() throws IOException {
        RoutingTable squeezed = Records.with(
                TABLE,
                "raised",
                Optional.of(new RaisedWeight(Address.parse("10.0.0.1:8080"), 1.5, Duration.ofSeconds(15), -7)));
        TableCodec codec = new TableCodec();

        assertThat(codec.decode(codec.format(), codec.encode(squeezed))).isEqualTo(squeezed);
    }

    @Test
    void aCompressedValueOfFormatOneIsRead() {
        assertThat(read(hex(DEFLATED), TEXT)).isEqualTo("evenkeel ".repeat(100));
    }

    @Test
    void aRegistrationOfFormatOneIsRead() {
        List<Registrations.View> views = new ArrayList<>();
        new Registrations("groups/workers", new SimpleMeterRegistry().counter("unreadable"), views::add)
                .changed("identity", new Delta(1, Map.of("w1~5f", new Entry(hex(MEMBER), 1)), Set.of()));

        assertThat(views.get(0).groupView().members()).containsExactly(new GroupMember("w1", "10.0.0.9:18001"));
    }

    @Test
    void aLaterEnvelopeIsNewerAndNotDamaged() {
        ByteString content = hex("02ffffff");
        ByteString sealed = content.concat(ByteString.copyFrom(Ints.toByteArray(Envelopes.crc(content))));

        assertThatThrownBy(() -> read(sealed, TEXT))
                .isInstanceOfSatisfying(
                        UnreadableValueException.class,
                        e -> assertThat(e.newer()).isTrue());
    }

    @Test
    void sharesAndReportedLabelsAreStored() {
        Endpoint row = Records.with(
                Records.with(Endpoint.active(Address.parse("10.0.0.1:1"), 5), "labels", Map.of("version", "v2")),
                "reportedLabels",
                Set.of("version"));
        ClientSettings settings = ClientSettings.DEFAULTS
                .withSplit(Optional.of(new SplitSettings("version", Map.of("v2", 5.0))))
                .withOverflow(Optional.of(new OverflowSettings(List.of("west", "north"), 0.7)));
        RoutingTable table = new RoutingTable("s", settings, List.of(row))
                .withShares(new Shares(
                        Map.of(
                                "",
                                new Shares.Side(0.995, "", Map.of()),
                                "v2",
                                new Shares.Side(0.005, "it fails", Map.of("a", Map.of("a", 0.75, "b", 0.25)))),
                        Map.of("west", 0.2)));

        assertThat(read(write(table), new TableCodec())).isEqualTo(table);
    }

    @Test
    void everyStateAndPickerCanBeStored() {
        for (Endpoint.State state : Endpoint.State.values()) {
            for (ClientSettings.Picker picker : ClientSettings.Picker.values()) {
                int weight = state == Endpoint.State.DRAINING ? 0 : Integer.MAX_VALUE;
                Endpoint endpoint =
                        new Endpoint(Address.parse("10.0.0.1:1"), "", "", Map.of(), weight, state, Map.of(), 0);
                RoutingTable table = new RoutingTable(
                        "s", Records.with(ClientSettings.DEFAULTS, "picker", picker), List.of(endpoint));

                assertThat(read(write(table), new TableCodec())).isEqualTo(table);
            }
        }
    }

    @Test
    void whatTheNextOwnerMustKnowIsStored() {
        Address address = Address.parse("10.0.0.1:1");
        Endpoint row =
                new Endpoint(address, "", "", Map.of(), 0, Endpoint.State.DRAINING, Map.of(), 0, 0, -7, true, Set.of());
        RoutingTable table = Records.with(
                Records.with(TABLE, "endpoints", List.of(row)),
                "notes",
                new OwnerNotes(true, "shop/cart", true, Map.of(address, -7), Set.of(address), "{\"interval\":\"2s\"}"));

        assertThat(read(write(table), new TableCodec())).isEqualTo(table);
    }

    @Property(seed = "1", tries = 40)
    void aTableComesBackAsItWent(@ForAll @IntRange(max = 200) int endpoints, @ForAll long seed) {
        RoutingTable table = Tables.of("s", endpoints, seed);

        assertThat(read(write(table), new TableCodec())).isEqualTo(table);
    }

    @Property(seed = "2", tries = 300)
    void anyFlippedBitOrLostEndIsDamage(@ForAll @IntRange(max = 10_000) int place) {
        byte[] bytes = hex(SMALL).toByteArray();
        ByteString shortened = ByteString.copyFrom(bytes, 0, place % bytes.length);
        bytes[place / 8 % bytes.length] ^= (byte) (1 << (place % 8));

        for (ByteString damaged : List.of(shortened, ByteString.copyFrom(bytes))) {
            assertThatThrownBy(() -> read(damaged, new TableCodec()))
                    .isInstanceOfSatisfying(
                            UnreadableValueException.class,
                            e -> assertThat(e.newer()).isFalse());
        }
    }

    @Test
    void aSavedTableThatIsSoundInItsFileButCannotBeReadIsNamed(@TempDir Path folder) throws IOException {
        SavedFolder.Builder saved = SavedFolder.newBuilder().setOrigin("store");
        saved.addValuesBuilder().setTable(ByteString.EMPTY);
        Envelope envelope = Envelope.newBuilder()
                .setFormat(1)
                .setInline(saved.build().toByteString())
                .build();
        Path file =
                Files.write(folder.resolve("tables"), Envelopes.seal(envelope).toByteArray());

        assertThatThrownBy(new TablesFile(file, "store")::read)
                .isInstanceOf(IOException.class)
                .hasMessageContaining("cannot read");
    }

    private static ByteString hex(String digits) {
        return ByteString.fromHex(digits);
    }

    private static ByteString write(RoutingTable table) {
        return Envelopes.seal(Envelopes.encode(KEY, new TableCodec(), table));
    }

    private static <T> T read(ByteString bytes, Codec<T> codec) {
        return Envelopes.decode(KEY, 1, Envelopes.open(KEY, new Entry(bytes, 1)), codec);
    }
}
