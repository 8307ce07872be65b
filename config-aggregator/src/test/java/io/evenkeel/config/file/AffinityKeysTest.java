package io.evenkeel.config.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.AffinitySettings.KeySource;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.db.settings.ConfigJson;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AffinityKeysTest {
    @Test
    void aHeadersNameHasNoCaseAndACookiesHas() {
        assertThat(parse("affinity: {header: X-User}").config().clients().affinity())
                .contains(AffinitySettings.by(KeySource.HEADER, "x-user"));
        assertThat(parse("affinity: {cookie: JSESSIONID}").config().clients().affinity())
                .contains(AffinitySettings.by(KeySource.COOKIE, "JSESSIONID"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "subset: 10 | missing from most clients' subsets",
                "zone_affinity: yes | whichever zone",
                "picker: p2c | the key chooses"
            })
    void aSettingThatWouldGiveAKeyTwoEndpointsIsRefusedAtItsLineWithTheReason(String rival, String reason) {
        assertThat(parse("affinity: prompt\n" + rival).problems())
                .singleElement()
                .satisfies(problem -> {
                    assertThat(problem.line()).isEqualTo(2);
                    assertThat(problem.expected()).contains(reason);
                });
    }

    @Test
    void itGoesWithASplitAndWithOverflow() {
        assertThat(parse("affinity: source_ip\nsubset: all\nsplit: {label: v, percent: {a: 5}}\noverflow: {to: [west]}")
                        .problems())
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aRoutingTableKeepsThatKeysSpill(KeySource key) {
        String name = key == KeySource.HEADER || key == KeySource.COOKIE ? "a" : "";
        ClientSettings clients = ClientSettings.DEFAULTS.withAffinity(
                Optional.of(AffinitySettings.by(key, name).withSpilling(true)));

        assertThat(ConfigJson.readClients(ConfigJson.write(clients))).isEqualTo(clients);
    }

    private static ServiceFile parse(String yaml) {
        return new ServiceFileParser(List.of("pid"), (field, query) -> {}).parse("cache.yaml", yaml.getBytes(UTF_8));
    }
}
