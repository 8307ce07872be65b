package io.evenkeel.db.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ServiceConfig;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigJsonTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Written by that release, with each of its keys. Never edit the file: stores hold such values. */
    static List<String> firstRelease() throws IOException {
        return Resources.readLines(Resources.getResource(ConfigJsonTest.class, "settings-0.1.0.jsonl"), UTF_8);
    }

    @ParameterizedTest
    @MethodSource("firstRelease")
    void settingsOfTheFirstReleaseAreReadAndWrittenAsTheyWere(String stored) throws IOException {
        JsonNode json = JSON.readTree(stored);
        assertThatCode(() -> ConfigJson.read(json))
                .as("stored settings lack a new key: make it an Optional, or read its section with defaults")
                .doesNotThrowAnyException();

        JsonNode written = ConfigJson.write(ConfigJson.read(json));

        removeKeysNotIn(String.join("", firstRelease()), written);
        assertThat(written).hasToString(stored);
    }

    @Test
    void aKeyThatIsYoungerThanTheStoredValueHasItsDefault() throws IOException {
        assertThat(ConfigJson.readClients(JSON.readTree("{\"cluster\": {\"circuit_breakers\": {}}}")))
                .isEqualTo(ClientSettings.DEFAULTS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'retries': {'on': []}}",
                "{'tls': {'ca_file': 'a'}}",
                "{'protocol': 'http9'}",
                "{'timeout': 'soon'}",
                "[]"
            })
    void aSectionThatCannotHaveBeenWrittenIsRefused(String cluster) throws IOException {
        ObjectNode json = ConfigJson.write(ServiceConfig.defaults("cart"));
        json.set("cluster", JSON.readTree(cluster.replace('\'', '"')));

        assertThatIllegalArgumentException().isThrownBy(() -> ConfigJson.read(json));
    }

    /** Later releases may add keys. */
    private static void removeKeysNotIn(String known, JsonNode json) {
        if (json instanceof ObjectNode object) {
            object.properties().removeIf(key -> !known.contains('"' + key.getKey() + "\":"));
        }
        json.forEach(child -> removeKeysNotIn(known, child));
    }
}
