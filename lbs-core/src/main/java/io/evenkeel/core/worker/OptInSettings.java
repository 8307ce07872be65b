package io.evenkeel.core.worker;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.db.settings.ConfigJson;
import io.evenkeel.sources.OptIns;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last good settings that a service's opt-in carried. They are stored in its table, so they outlast a mistake, an outage of
 * their source and a change of owner. Not thread-safe.
 */
final class OptInSettings {
    private static final Logger LOG = LoggerFactory.getLogger(OptInSettings.class);
    private static final ObjectMapper JSON = new ObjectMapper();

    private @Nullable ServiceConfig good;
    private String stored;
    private List<Trouble> troubles = List.of();

    /** {@code stored} is what the last owner's table has. */
    OptInSettings(String service, String stored) {
        this.stored = stored;
        try {
            good = stored.isEmpty() ? null : ConfigJson.read(JSON.readTree(stored));
        } catch (JsonProcessingException | IllegalArgumentException e) {
            LOG.warn("{}: the settings in its table cannot be read, so it waits for its annotation's", service, e);
        }
    }

    void follow(ServiceInputs inputs) {
        OptIns.Settings given = inputs.optInSettings();
        if (inputs.optIn() == OptIns.Verdict.UNKNOWN) {
            return;
        }
        if (given == null || given.config() != null) {
            good = given == null ? null : given.config();
            stored = good == null ? "" : ConfigJson.write(good).toString();
        }
        troubles = given == null ? List.of() : troubles(given, inputs.file() != null);
    }

    /** Null if the service is to have the defaults. */
    @Nullable
    ServiceConfig config() {
        return good;
    }

    String stored() {
        return stored;
    }

    List<Trouble> troubles() {
        return troubles;
    }

    private List<Trouble> troubles(OptIns.Settings given, boolean hasFile) {
        if (hasFile) {
            return List.of(Trouble.of(
                            TroubleKind.ANNOTATION_IGNORED, "It has a service file as well as `" + given.place() + "`.")
                    .meanwhile("The file's settings are in force, and none of the annotation's.")
                    .nextStep("Remove one of the two."));
        }
        if (given.problems().isEmpty()) {
            return List.of();
        }
        return List.of(Trouble.of(
                        TroubleKind.ANNOTATION_REFUSED,
                        "Its settings were refused: " + String.join("\n", given.problems()))
                .meanwhile(good == null ? "It runs on the default settings." : "Its last good settings stay in force.")
                .nextStep("Correct `" + given.place() + "` on its Service."));
    }
}
