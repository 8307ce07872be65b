package io.evenkeel.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    @ParameterizedTest
    @CsvSource({
        "10.0.0.1:8080, 10.0.0.1:8080",
        "10.0.0.1:080, 10.0.0.1:80",
        "[2001:DB8:0:0:0:0:0:1]:80, [2001:db8::1]:80",
        "[::ffff:10.0.0.1]:80, 10.0.0.1:80"
    })
    void anAddressHasOneForm(String text, String canonical) {
        assertThat(Address.parse(text)).hasToString(canonical).isEqualTo(Address.parse(canonical));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "10.0.0.1",
                "10.0.0.1:",
                ":80",
                "10.0.0.1:65536",
                "10.0.0.1:+80",
                "10.0.0.256:80",
                "10.0.1:80",
                "010.0.0.1:80",
                "::1:80",
                "[10.0.0.1]:80",
                "[]:80",
                "[fe80::1%eth0]:80",
                "http://a:80",
                "a b:80",
                "a..b:80",
                "١٠.0.0.1:80"
            })
    void whatIsNoHostAndPortIsRefused(String text) {
        assertThatThrownBy(() -> HostPort.parse("address", text)).isInstanceOf(InvalidValueException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"web-7:80", "0.0.0.0:80", "[::]:80", "224.0.0.1:80", "10.0.0.1:0"})
    void anEndpointIsAnIpThatClientsCanDial(String text) {
        assertThat(HostPort.parse("address", text)).hasToString(text);
        assertThatThrownBy(() -> Address.parse(text)).isInstanceOf(InvalidValueException.class);
    }

    @Property(seed = "7")
    void addressesKeepTheirTextAndAreInOrderOfItsLengthAndThenOfItself(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> ips = Stream.generate(() -> random.nextInt(4) == 0
                        ? "fd::" + Integer.toHexString(1 + random.nextInt(0xffff))
                        : random.ints(4, 1, 1 + List.of(2, 20, 223).get(random.nextInt(3)))
                                .mapToObj(String::valueOf)
                                .collect(Collectors.joining(".")))
                .limit(20)
                .sorted(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()))
                .toList();

        List<Address> addresses = ips.stream()
                .map(ip -> Address.parse(new HostPort(ip, 80).toString()))
                .toList();

        assertThat(addresses).isSorted().extracting(Address::ip).isEqualTo(ips);
        assertThat(Set.copyOf(addresses)).hasSameSizeAs(Set.copyOf(ips));
    }

    @Test
    void portsOfOneAddressAreInOrderOfNumber() {
        assertThat(Stream.of("10.0.0.2:9", "10.0.0.2:10", "10.0.0.10:1").map(Address::parse))
                .isSorted();
    }

    @Test
    void aHostNameIsKeptInLowerCaseAndUnresolved() {
        HostPort parsed = HostPort.parse("address", "DB.Internal:80");
        assertThat(parsed).isEqualTo(new HostPort("db.internal", 80));
        assertThat(parsed.literal()).isEmpty();
    }

    @Property(seed = "1")
    void textIsRefusedOrReadsBackAsItself(@ForAll("nearAddresses") String text) {
        HostPort parsed;
        try {
            parsed = HostPort.parse("address", text);
        } catch (InvalidValueException e) {
            assertThat(e.field()).isEqualTo("address");
            return;
        }
        assertThat(HostPort.parse("address", parsed.toString())).isEqualTo(parsed);
    }

    @Property(seed = "1", tries = 5_000)
    void anIpv4AddressIsRefusedOrKeepsItsText(@ForAll("nearIpv4") String text) {
        Address parsed;
        try {
            parsed = Address.parse(text);
        } catch (InvalidValueException e) {
            assertThat(e.field()).isEqualTo("address");
            return;
        }
        assertThat(text).startsWith(parsed.ip() + ":");
    }

    @Test
    void neighbouringAddressesSpreadOverAHashMapsBuckets() {
        long buckets = IntStream.range(100, 200)
                .map(i -> Address.parse("10.0.0." + i + ":8080").hashCode())
                .map(hash -> (hash ^ (hash >>> 16)) & 255)
                .distinct()
                .count();
        assertThat(buckets).isGreaterThan(70);
    }

    @Provide
    Arbitrary<String> nearIpv4() {
        Arbitrary<String> number = Arbitraries.oneOf(
                Arbitraries.of("0", "1", "10", "223", "255"),
                Arbitraries.of("0", "1", "99"),
                Arbitraries.of("", "00", "01", "224", "256", "65535", "65536", "4294967297", "1.1", "1:1", "a"));
        return number.array(String[].class).ofSize(5).map(parts -> "%s.%s.%s.%s:%s".formatted((Object[]) parts));
    }

    @Provide
    Arbitrary<String> nearAddresses() {
        return Arbitraries.of("10.0.0.1", "::", "ffff:", "1", "A", ".", "-", "%", ":")
                .list()
                .ofMaxSize(5)
                .map(parts -> String.join("", parts))
                .map(host -> (host.contains(":") ? "[" + host + "]" : host) + ":80");
    }
}
