package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.listed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.Listed;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CheckpointTest {
    private static final int SIZE = 8;

    /** A service in which everything happens sooner or later. Once it has a successor, that gets the same inputs. */
    private static final class Story {
        final Random random;
        final ServiceConfig.Discovery discovery;
        final Balancer original;
        ServiceConfig config;
        long now;
        Balancer successor;
        long skew;
        int muted;

        Story(long seed) {
            random = new Random(seed);
            discovery = random.nextBoolean() ? Rig.LISTED : Rig.BY_REPORT;
            config = Rig.withAffinity(Rig.config(discovery, Rig.PID), random.nextBoolean());
            original = new Balancer(config, Strategies.builtIn(), null, now);
        }

        void handOver(long skew) {
            this.skew = skew;
            successor = new Balancer(config, Strategies.builtIn(), null, now + skew);
            assertThat(successor.resume(original.checkpoint(now), now + skew)).isTrue();
        }

        void goOn(int events) {
            for (int i = 0; i < events; i++) {
                now += random.nextLong(Rig.INTERVAL / 4);
                if (random.nextInt(4) == 0) {
                    ask((balancer, at) -> balancer.untilDue(at));
                    ask((balancer, at) -> balancer.round(at));
                    ask((balancer, at) -> balancer.status(at));
                    ask((balancer, at) -> balancer.explain(address(1), at));
                } else if (random.nextInt(20) == 0) {
                    change();
                } else {
                    IntStream.range(muted, SIZE)
                            .filter(n -> random.nextInt(3) == 0)
                            .forEach(this::report);
                }
            }
        }

        private void report(int endpoint) {
            double busy = (0.3 + 0.05 * endpoint) * random.nextDouble(0.95, 1.05);
            Load load = endpoint == 2
                    ? Rig.cpu(0.4)
                    : new Load(busy, null, null, 20 * busy, 300 * busy, endpoint == 3 ? 30.0 : 0);
            Report report = new Report(
                    Rig.SERVICE,
                    address(endpoint),
                    "höst-" + endpoint,
                    "zone-" + endpoint % 3,
                    "",
                    load,
                    random.nextInt(150) == 0,
                    Instant.ofEpochSecond(0, now - random.nextLong(Rig.INTERVAL / 2)));
            ask((balancer, at) -> balancer.report(report, at));
        }

        private void change() {
            switch (random.nextInt(4)) {
                case 0 -> muted = random.nextInt(3);
                case 1 -> {
                    var drained = Set.of(address(random.nextInt(2 * SIZE)));
                    tell((balancer, at) -> balancer.drain(drained));
                }
                case 2 -> {
                    List<Listed> listings = listed(random.doubles(random.nextInt(SIZE - 2, SIZE + 1), 1, 2)
                            .toArray());
                    tell((balancer, at) -> balancer.list(listings, at));
                }
                default -> {
                    double pid = random.nextInt(101);
                    String other = List.of("capacity", "static", "unknown").get(random.nextInt(3));
                    config = Rig.withAffinity(
                            Rig.config(discovery, Map.of("pid", pid, other, 100 - pid)), random.nextInt(4) > 0);
                    tell((balancer, at) -> balancer.configure(config, at));
                    ask((balancer, at) -> balancer.round(at));
                }
            }
        }

        private void tell(ObjLongConsumer<Balancer> input) {
            ask((balancer, at) -> {
                input.accept(balancer, at);
                return true;
            });
        }

        private void ask(BiFunction<Balancer, Long, Object> question) {
            Object answer = question.apply(original, now);
            if (successor != null) {
                assertThat(question.apply(successor, now + skew)).isEqualTo(answer);
            }
        }
    }

    @Property(seed = "1", tries = 60)
    void aResumedBalancerGoesOnExactlyAsTheOriginalOnAnyClock(
            @ForAll long seed, @ForAll @IntRange(max = 600) int events, @ForAll long skew) {
        Story story = new Story(seed);
        story.goOn(events);
        story.handOver(skew);
        story.goOn(300);

        assertThat(story.successor.checkpoint(story.now + skew)).isEqualTo(story.original.checkpoint(story.now));
    }

    /** Catches a field that was added and not carried, however rarely it matters. */
    @Property(seed = "2", tries = 10)
    void noFieldIsLeftBehind(@ForAll long seed) {
        Story story = new Story(seed);
        story.goOn(500);
        story.handOver(0);

        assertThat(story.successor)
                .usingRecursiveComparison()
                .withEqualsForType((a, b) -> true, Sample.class)
                .withEqualsForType(Double::equals, Double.class)
                .ignoringFields(
                        "strategies", "blend.strategies", "blend.draft", "blend.parts.static.law", "publisher.weights")
                .ignoringFieldsMatchingRegexes("roster\\.told.*", ".*\\.initial")
                .isEqualTo(story.original);
    }

    @Test
    void damageAnywhereIsRefusedAndChangesNothing() {
        Rig before = new Rig();
        before.balance(10, 1, 2);
        byte[] good = before.balancer.checkpoint(before.now);
        Rig after = new Rig();
        after.balance(3, 1, 1, 1);
        byte[] own = after.balancer.checkpoint(after.now);

        for (int at = 0; at < good.length; at++) {
            byte[] flipped = good.clone();
            flipped[at] ^= 0x10;
            assertThat(after.balancer.resume(flipped, after.now)).isFalse();
            assertThat(after.balancer.resume(Arrays.copyOf(good, at), after.now))
                    .isFalse();
        }
        assertThat(after.balancer.checkpoint(after.now)).isEqualTo(own);
    }

    @Test
    void anotherFormatOrAnotherServicesStateIsRefused() {
        Rig rig = new Rig();
        rig.balance(10, 1, 2);
        byte[] bytes = rig.balancer.checkpoint(rig.now);
        Balancer stranger = new Balancer(ServiceConfig.defaults("other"), Strategies.builtIn(), null, 0);
        assertThat(stranger.resume(bytes, 0)).isFalse();

        ByteBuffer later = ByteBuffer.wrap(bytes);
        later.putInt(0, later.getInt(0) + 1);
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, bytes.length - 4);
        later.putInt(bytes.length - 4, (int) crc.getValue());
        assertThat(rig.balancer.resume(bytes, rig.now)).isFalse();
    }

    @Test
    void resumingWritesNothingWhenTheStoredTableIsTheNewest() {
        Rig before = new Rig();
        before.balance(30, 1, 2, 3);
        RoutingTable stored = before.last.table();
        Rig after = new Rig(Rig.config(Rig.BY_REPORT, Rig.PID), Strategies.builtIn(), stored);

        assertThat(after.balancer.resume(before.balancer.checkpoint(before.now), after.now))
                .isTrue();
        assertThat(after.refresh().table()).isSameAs(stored);
        assertThat(after.balancer.status(after.now).loads()).hasSize(3);
    }

    @Test
    void theSuccessorsOwnSettingsListingsAndDrainsStand() {
        Rig before = new Rig(Rig.LISTED, Rig.PID);
        before.balancer.list(listed(1, 1, 1, 1), before.now);
        before.balance(60, 1, 3, 1, 1);
        Rig after = new Rig(Rig.LISTED, Map.of("pid", 100.0, "round_robin", 0.0));
        after.balancer.list(listed(1, 1, 1), after.now);
        after.balancer.drain(Set.of(address(2)));

        after.balancer.resume(before.balancer.checkpoint(before.now), after.now);
        after.refresh();

        assertThat(after.weights()).hasSize(3).endsWith(0);
        assertThat(after.row(0).proposals()).containsKey("round_robin");
        assertThat(after.row(0).proposals().get("pid")).isCloseTo(5000, withinPercentage(1));
    }
}
