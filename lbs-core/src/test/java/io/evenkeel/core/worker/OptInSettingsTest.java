package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.sources.OptIns;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OptInSettingsTest extends WorkerFixture {
    private static final OptIns GOOD = carrying(new OptIns.Settings("note", every(2), List.of()));
    private static final OptIns BAD = carrying(new OptIns.Settings("note", null, List.of("note:1: a mistake")));

    private volatile long interval;

    @BeforeEach
    void followTheInterval() {
        loadSources = List.of((service, listener) -> new LoadSubscription() {
            @Override
            public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
                interval = config.interval().toSeconds();
            }

            @Override
            public void close() {}
        });
    }

    @Test
    void theLastGoodOnesOutlastAMistakeAnOutageAndTheirOwner() {
        Worker first = informed(NO_FILES);
        first.onOptIns(GOOD);
        endpoints.list(ONE);
        soon().until(() -> published().size() == 1);
        first.onOptIns(BAD);
        assertThat(interval).isEqualTo(2);
        first.close();

        interval = 0;
        Worker second = informed(NO_FILES);
        assertThat(interval).isEqualTo(2);
        second.onOptIns(BAD);
        assertThat(interval).isEqualTo(2);

        second.onOptIns(new OptIns(Set.of("cart"), Map.of(), service -> true));
        assertThat(interval).isEqualTo(5);
        soon().until(() -> table().notes().optInSettings().isEmpty());
    }

    @Test
    void aFileWinsForAsLongAsItLasts() {
        Worker worker = informed(file(every(3)));
        worker.onOptIns(GOOD);
        assertThat(interval).isEqualTo(3);

        worker.onConfig(new ConfigChanges(Map.of(), Set.of("cart"), Set.of()));
        assertThat(interval).isEqualTo(2);
    }

    @Test
    void aMistakeAndAFileThatWinsAreTroubles() {
        OptInSettings settings = new OptInSettings("cart", "not JSON");
        ServiceInputs inputs = new ServiceInputs(
                "cart", null, OptIns.Verdict.PRESENT, BAD.settings().get("cart"), null, Set.of());
        settings.follow(inputs);
        assertThat(settings.troubles()).singleElement().asString().contains("note:1: a mistake", "default settings");

        settings.follow(inputs.withFile(every(3)));
        assertThat(settings.troubles()).singleElement().asString().contains("The file's settings are in force");
    }

    private static OptIns carrying(OptIns.Settings settings) {
        return new OptIns(Set.of("cart"), Map.of("cart", settings), service -> true);
    }

    private static ServiceConfig every(int seconds) {
        ServiceConfig usual = ServiceConfig.defaults("cart");
        return new ServiceConfig(
                "cart",
                usual.discovery(),
                usual.strategy(),
                usual.metrics(),
                Duration.ofSeconds(seconds),
                usual.expireAfter(),
                usual.slowStart(),
                usual.clients());
    }
}
