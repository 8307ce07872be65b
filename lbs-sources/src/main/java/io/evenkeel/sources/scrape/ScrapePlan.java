package io.evenkeel.sources.scrape;

import io.evenkeel.api.Figure;
import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.sources.prometheus.Query;
import io.evenkeel.sources.prometheus.QuerySet;
import io.evenkeel.sources.prometheus.Scrape;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The recipes that a service's settings allow, and the choice among them. Endpoints are compared with each other, so one choice
 * holds for all: were one's CPU divided by its cores and another's not, the first would draw the traffic. Immutable.
 */
final class ScrapePlan {
    static final Query START_TIME = Query.parse("start", "max(process_start_time_seconds)");

    private final List<Recipe> given = new ArrayList<>();
    private final List<Recipe> presets;
    private final QuerySet queries;

    /** Throws an {@code InvalidValueException} for a query that only another release can read. */
    ScrapePlan(ServiceConfig config) {
        ScrapeSettings settings = config.scrape().orElseThrow();
        for (Figure figure : Figure.ALL) {
            settings.query(figure).ifPresent(text -> {
                String field = "scrape." + figure;
                Query query = figure == Figure.EPS ? Query.parseFailures(field, text) : Query.parse(field, text);
                given.add(new Recipe(figure + " from its query", Map.of(figure, query)));
            });
        }
        presets = Recipes.of(
                settings.preset(),
                Stream.concat(
                                Stream.of(settings.path()),
                                config.healthCheck().flatMap(HealthCheckSettings::http).stream())
                        .toList(),
                !(config.discovery() instanceof ServiceConfig.Discovery.Fixed),
                settings.port().isEmpty());
        Stream<Query> all =
                Stream.concat(given.stream(), presets.stream()).flatMap(recipe -> recipe.queries().values().stream());
        queries = new QuerySet(Stream.concat(all, Stream.of(START_TIME)).toList());
    }

    QuerySet queries() {
        return queries;
    }

    /** Which of the presets' recipes work on a page. */
    BitSet offers(Scrape page) {
        BitSet offers = new BitSet();
        for (int i = 0; i < presets.size(); i++) {
            offers.set(i, presets.get(i).lack(page).isEmpty());
        }
        return offers;
    }

    /** The settings' own queries, and for each other figure the first recipe that works on most of the pages. */
    List<Recipe> choose(List<BitSet> offers) {
        int[] votes = new int[presets.size()];
        offers.forEach(page -> page.stream().forEach(recipe -> votes[recipe]++));
        List<Recipe> chosen = new ArrayList<>(given);
        Set<Figure> settled = EnumSet.noneOf(Figure.class);
        given.forEach(recipe -> settled.addAll(recipe.settles()));
        for (int i = 0; i < votes.length; i++) {
            Recipe recipe = presets.get(i);
            if (2 * votes[i] > offers.size()) {
                if (Collections.disjoint(settled, recipe.queries().keySet())) {
                    chosen.add(recipe);
                }
                settled.addAll(recipe.settles());
            }
        }
        return List.copyOf(chosen);
    }
}
