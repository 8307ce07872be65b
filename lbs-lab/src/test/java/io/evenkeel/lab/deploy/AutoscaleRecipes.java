package io.evenkeel.lab.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The files of {@code deploy/autoscale}. */
public final class AutoscaleRecipes {
    private AutoscaleRecipes() {}

    public static JsonNode read(String name) {
        try {
            return new YAMLMapper().readTree(Tools.deployed("autoscale/" + name).toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String kedaQuery() {
        return read("keda.yaml").requiredAt("/spec/triggers/0/metadata/query").asText();
    }

    /** What the Prometheus adapter asks for a selector of one label, such as {@code service=cart}. */
    public static String adapterQuery(String selector) {
        return read("prometheus-adapter.yaml")
                .requiredAt("/externalRules/0/metricsQuery")
                .asText()
                .replace("<<.LabelMatchers>>", selector.replace("=", "=\"") + "\"");
    }
}
