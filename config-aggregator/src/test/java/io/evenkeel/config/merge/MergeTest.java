package io.evenkeel.config.merge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Limits;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.db.config.StoredService;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MergeTest {
    private static final ServiceFileParser PARSER = new ServiceFileParser(Set.of("pid"), (field, query) -> {});
    private static final Duration WEEK = Duration.ofDays(7);
    private static final ServiceFile CART = file("cart.yaml", "interval: 1s");
    private static final ServiceFile OTHER = file("other.yaml", "");

    private final Map<String, StoredService> store = new HashMap<>();
    private Instant now = Instant.parse("2030-01-01T00:00:00Z");

    @Test
    void onlyAChangeOfSettingsIsARevision() {
        merge(CART);
        merge(file("shop/renamed.yml", "# moved\nservice: cart\ninterval: 1000ms"));
        assertThat(state("cart")).isEqualTo("1s r1");
        assertThat(store.get("cart").accepted().origin().file()).isEqualTo("shop/renamed.yml");
        merge(file("shop/renamed.yml", "service: cart\ninterval: 2s"));
        assertThat(state("cart")).isEqualTo("2s r2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"service: [", "servce: cart", "service: cart\ninterval: x", "service: a/b", "", " \n"})
    void aBrokenOrEmptiedFileLeavesTheServiceThatItLastStoodForAsItWas(String text) {
        merge(file("prod.yaml", "service: cart\ninterval: 1s"));
        merge(file("prod.yaml", text));
        assertThat(store).containsOnlyKeys("cart");
        assertThat(state("cart")).isEqualTo("1s r1 refused");
        assertThat(error("cart")).startsWith("prod.yaml:");
    }

    @Test
    void anOwnerCanStillGoBackToTheDefaults() {
        merge(CART);
        merge(file("cart.yaml", "{}"));
        assertThat(state("cart")).isEqualTo("5s r2");
        merge(file("cart.yaml", ""));
        assertThat(state("cart")).isEqualTo("5s r2");
    }

    @Test
    void aBrokenFileForANewServiceShowsItsErrorAndLeavesNothingBehind() {
        merge(file("cart.yaml", "interval: x"));
        assertThat(state("cart")).isEqualTo("defaults refused");
        merge();
        assertThat(store).isEmpty();
    }

    @Test
    void aBrokenFileThatMerelySharesAServicesNameDoesNotTouchIt() {
        Merge merge = merge(CART, file("team-b/cart.yaml", "service: [b"), file("no name.yaml", "{"));
        assertThat(state("cart")).isEqualTo("1s r1");
        assertThat(merge.strayErrors()).hasSize(2);
    }

    @Test
    void aSubfolderThatCannotBeListedTombstonesNothing() {
        merge(file("shop/cart.yaml", "interval: 1s"), file("shopping/other.yaml", ""));
        merge(ServiceFile.unreadable("shop", "permission denied"));
        assertThat(state("cart")).isEqualTo("1s r1 refused");
        assertThat(state("other")).isEqualTo("5s r1 tombstoned");
    }

    @Test
    void twoFilesForOneServiceAreAnErrorThatNamesBothAndTheFirstOwnerKeepsIt() {
        ServiceFile copy = file("a-copy.yaml", "service: cart\ninterval: 9s");
        merge(copy, CART);
        assertThat(state("cart")).isEqualTo("defaults refused");
        merge(CART);
        merge(copy, file("cart.yaml", "interval: 2s"));
        assertThat(state("cart")).isEqualTo("2s r2 refused");
        assertThat(error("cart")).contains("a-copy.yaml", "cart.yaml");
        merge(copy);
        assertThat(state("cart")).isEqualTo("9s r3");
    }

    @Test
    void aTombstoneKeepsTheSettingsForAWeekAndTheFileLiftsIt() {
        merge(CART, OTHER);
        merge(OTHER);
        assertThat(store.get("cart").tombstonedUntil()).contains(now.plus(WEEK));
        merge(CART, OTHER);
        assertThat(state("cart")).isEqualTo("1s r1");

        merge(OTHER);
        now = now.plus(WEEK).minusMillis(1);
        merge(OTHER);
        assertThat(state("cart")).isEqualTo("1s r1 tombstoned");
        now = now.plusMillis(1);
        merge(OTHER);
        assertThat(store).containsOnlyKeys("other");
    }

    @Test
    void anEmptiedFolderLosesNothingHoweverLongItStaysEmpty() {
        merge(CART);
        for (int day = 0; day < 30; day++) {
            now = now.plus(Duration.ofDays(1));
            merge();
            mergeAs("another", OTHER);
        }
        assertThat(state("cart")).isEqualTo("1s r1 tombstoned");
    }

    @Test
    void anotherSourceCanNeitherChangeNorTombstoneAService() {
        merge(CART);
        mergeAs("another", file("theirs/cart.yaml", "interval: 9s"));
        merge(CART);
        assertThat(state("cart")).isEqualTo("1s r1 refused");
        assertThat(error("cart")).contains("theirs/cart.yaml", "belongs to source files");
        mergeAs("another", OTHER);
        assertThat(state("cart")).isEqualTo("1s r1");
    }

    @Test
    void pastTheLimitNewServicesAreRefusedAndOldOnesStillChange() {
        merge(CART);
        StoredService filler = store.get("cart");
        IntStream.range(1, Limits.SERVICES).forEach(i -> store.put("s" + i, filler));
        Merge merge = new Merge(submission("files", file("cart.yaml", "interval: 2s"), OTHER), store, now);
        assertThat(merge.decide(StoredService.none("other")).next().isNone()).isTrue();
        assertThat(merge.strayErrors()).singleElement().asString().contains("other.yaml", "limit of 20000");
        assertThat(merge.decide(filler).next().accepted().revision().number()).isEqualTo(2);
    }

    record Step(String source, Map<String, String> files) {}

    @Property(seed = "1", tries = 500)
    void whateverSourcesDoNoSettingsAreLostOrStolenAndEveryMergeComesToRest(@ForAll("steps") List<Step> steps) {
        store.clear();
        for (Step step : steps) {
            ServiceFile[] files = step.files().entrySet().stream()
                    .map(entry -> file(entry.getKey(), entry.getValue()))
                    .toArray(ServiceFile[]::new);
            Map<String, StoredService> before = Map.copyOf(store);
            mergeAs(step.source(), files);
            before.values().stream().filter(old -> old.accepted() != null).forEach(old -> {
                StoredService next = store.get(old.service());
                assertThat(next.accepted().origin().source())
                        .isEqualTo(old.accepted().origin().source());
                if (!old.accepted().origin().source().equals(step.source())) {
                    assertThat(next.accepted()).isEqualTo(old.accepted());
                } else if (!next.config().equals(old.config())) {
                    assertThat(Stream.of(files).map(ServiceFile::config))
                            .contains(next.config().orElseThrow());
                }
            });
            // A file that moves and breaks at once may need a second merge to have its error put in the right place.
            mergeAs(step.source(), files);
            Map<String, StoredService> rested = Map.copyOf(store);
            mergeAs(step.source(), files);
            assertThat(store).isEqualTo(rested);
        }
    }

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Map<String, String>> files = Arbitraries.maps(
                        Arbitraries.of("a.yaml", "b.yaml", "c.yaml", "x/a.yaml"),
                        Arbitraries.of(
                                "",
                                "{",
                                "interval: 1s",
                                "interval: 2s",
                                "service: a",
                                "service: b",
                                "service: a\nx: 1"))
                .ofMaxSize(4);
        return Arbitraries.of("one", "one", "two")
                .flatMap(source -> files.map(some -> new Step(source, some)))
                .list()
                .ofMaxSize(8);
    }

    private static ServiceFile file(String path, String text) {
        return PARSER.parse(path, text.getBytes(UTF_8));
    }

    private static Submission submission(String source, ServiceFile... files) {
        return new Submission(source, List.of(files), List.of(""), WEEK, true);
    }

    private Merge merge(ServiceFile... files) {
        return mergeAs("files", files);
    }

    private Merge mergeAs(String source, ServiceFile... files) {
        Merge merge = new Merge(submission(source, files), Map.copyOf(store), now);
        for (String service : merge.services()) {
            store.put(
                    service,
                    merge.decide(store.getOrDefault(service, StoredService.none(service)))
                            .next());
        }
        store.values().removeIf(StoredService::isNone);
        return merge;
    }

    /** The interval, the revision, and whatever is amiss. */
    private String state(String service) {
        StoredService stored = store.get(service);
        List<String> words = new ArrayList<>();
        words.add(stored.config()
                .map(config -> config.interval().toSeconds() + "s r"
                        + stored.accepted().revision().number())
                .orElse("defaults"));
        stored.error().ifPresent(error -> words.add("refused"));
        stored.tombstonedUntil().ifPresent(until -> words.add("tombstoned"));
        return String.join(" ", words);
    }

    private String error(String service) {
        return store.get(service).error().orElseThrow();
    }
}
