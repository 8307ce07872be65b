package io.evenkeel.config.file;

import io.evenkeel.api.Names;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.util.Optional;

/** Reads {@code orca:}, which is true, false, or a mapping that implies true. */
final class OrcaKeys {
    private OrcaKeys() {}

    static Optional<OrcaSettings> read(Fields top) {
        Value value = top.get("orca");
        return value.isMapping()
                ? Optional.of(settings(value.fields("inflight", "inflight_scale", "gpu")))
                : value.bool().filter(on -> on).map(on -> OrcaSettings.DEFAULTS);
    }

    private static OrcaSettings settings(Fields fields) {
        Value scale = fields.get("inflight_scale");
        if (!scale.isAbsent()) {
            fields.get("inflight").required("the name of the metric that inflight_scale multiplies");
        }
        return new OrcaSettings(
                name(fields.get("inflight")),
                scale.number(0.001, 1e9).orElse(OrcaSettings.DEFAULTS.inflightScale()),
                name(fields.get("gpu")));
    }

    private static Optional<String> name(Value value) {
        return value.as((field, text) -> Names.requireText(field, text.strip()));
    }
}
