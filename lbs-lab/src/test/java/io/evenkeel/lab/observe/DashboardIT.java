package io.evenkeel.lab.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import org.openqa.selenium.Keys;

/** The tests share a browser and a server. Those that flood or leave the server come last. */
@ExtendWith(LabExtension.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DashboardIT {
    private static final String MARKUP = "<img src=x><b>bold</b>";
    private static final String FIRST_COLUMN = "table[aria-label] tbody td:first-child";
    private static final String ROWS = "table[aria-label] tbody tr";
    private static final String MAX_OVER_AVG = ".tile:first-child .figure:not(.muted)";

    private static Server serve;
    private static Browser browser;

    @BeforeAll
    static void start(Lab lab) {
        serve = Server.launch(lab, "serve", "--name", "worker-1");
        browser = lab.own(new Browser(lab));
        serve.awaitReady();
    }

    @AfterEach
    void theConsoleIsClean() {
        // The tests ask for services that are about to exist, and the browser logs each refusal.
        assertThat(browser.complaints())
                .allMatch(complaint -> complaint.matches("http://127.0.0.1:\\d+/v1/\\S+ - Failed to load resource.*"));
    }

    @Test
    void followsALoopAsItClosesAndExplainsAWeight() throws IOException {
        serve.configure("checkout", "{strategy: round_robin, interval: 400ms}");
        try (ModelFleet fleet = new ModelFleet(serve, "checkout", 1, 1, 1, 1.5, 1.5, 3)) {
            browser.open(serve, "services/checkout");
            browser.awaitText(MAX_OVER_AVG, "2.00");
            browser.awaitText(".legend", "max 60.0%", "average 30.0%", "p5 20.0%");
            assertThat(browser.texts(ROWS).get(0)).contains("10.0.0.6:8080", "web-6", "active", "60.0%", "10,000");

            serve.configure("checkout", "{strategy: pid, interval: 400ms}");

            Lab.await("a level fleet").until(() -> browser.text(MAX_OVER_AVG).matches("1\\.0[0-5]"));
            browser.awaitText("main", "rev 2", "strategy: ", "Machines saved", "Share of weight");
            assertThat((String) browser.evaluate("document.querySelector('.plot').ariaLabel"))
                    .contains("max/avg from 2.00 to 1.0", "rev 2 marked");
            assertThat(List.of("max", "p95", "average", "p5")).allMatch(DashboardIT::isDrawn);
            browser.awaitText(".tile:first-child", "Round robin");
            assertThat(Double.parseDouble(browser.text(".twin .figure.muted"))).isCloseTo(2, within(0.15));
            browser.awaitText(".figures", "CPU\treport\t6 of 6", "missing", "To add inflight, eps");
            browser.photograph("service");

            browser.press("/", "web-6");
            browser.choose("10.0.0.6:8080");
            browser.awaitText("dialog", "web-6", "Fleet median", "Integral");
            browser.open(browser.url());
            browser.awaitText("dialog", "web-6");
            browser.photograph("explanation");
            browser.press(Keys.ESCAPE);
            Lab.await("the dialog to close").until(() -> !browser.url().contains("endpoint="));
            assertThat(browser.texts("dialog")).isEmpty();
            assertThat(browser.texts(FIRST_COLUMN)).containsExactly("10.0.0.6:8080");
        }
        browser.awaitText(".trouble", "Weights are frozen", "silent");
    }

    @Test
    void thePageAndTheCommandSayWhatAFleetCanSpareOnceThatIsKnown() throws IOException {
        serve.configure("sized", "{interval: 300ms, capacity: {target: 0.8, survive: endpoint}}");
        try (ModelFleet fleet = new ModelFleet(serve, "sized", 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2)) {
            browser.open(serve, "services/sized");
            browser.awaitText(".capacity", "Not known: its demand has not varied");
            Commands.awaitOutput(serve, "capacity sized", "Not known: its demand has not varied");
            Lab.await("a level fleet").until(() -> browser.text(MAX_OVER_AVG).matches("1\\.0[0-3]"));

            fleet.demand(2);

            browser.awaitText(
                    ".capacity",
                    "It can spare",
                    "busiest at 80.0%",
                    "Under round robin",
                    "Capacity without an endpoint");
            Commands.awaitOutput(serve, "capacity sized", "It can spare", "busiest at 80.0%", "Machines saved");
            browser.photograph("capacity");

            fleet.demand(3.5);

            browser.awaitText(".capacity", "It would not survive its peak: add");
            Commands.awaitOutput(serve, "capacity", "would not survive their peak: sized");
        }
    }

    @Test
    void backPauseAndSharedLinksHoldTheView() {
        serve.configure("steady", "{strategy: round_robin, interval: 400ms}");
        try (ModelFleet fleet = new ModelFleet(serve, "steady", 1, 2)) {
            browser.open(serve, "services/steady");
            browser.awaitText(".legend", "max 40.0%");
            browser.choose("10.0.0.2:8080");
            browser.awaitText("dialog", "web-2");
            browser.press(Keys.ESCAPE);
            Lab.await("the dialog to close").until(() -> !browser.url().contains("endpoint="));
            browser.back();
            browser.awaitText("dialog", "web-2");
            browser.back();
            Lab.await("the dialog to close").until(() -> browser.texts("dialog").isEmpty());

            browser.choose("Pause");
            browser.awaitText(".ranges", " to ");
            String shared = browser.url();
            String range = browser.text(".ranges span");
            String charts = chartLabels();
            fleet.fail(1, 0.5);
            Commands.awaitOutput(serve, "status steady", "1 endpoint is failing");
            browser.choose("10.0.0.2:8080");
            browser.awaitText("dialog", "web-2");
            assertThat(browser.text("main")).doesNotContain("failing");
            assertThat(browser.text("#updated")).startsWith("Paused at");

            browser.open(shared);
            browser.awaitText(".trouble", "1 endpoint is failing");
            assertThat(browser.text(".ranges span")).isEqualTo(range);
            assertThat(chartLabels()).isEqualTo(charts);
        }
    }

    @Test
    void aTableKeepsTheFocusAndSaysWhenItHoldsItsOrder() {
        serve.configure("moving", "{strategy: round_robin, interval: 400ms, expire_after: 10m}");
        serve.report(List.of(report("moving", 1, 0.5), report("moving", 2, 0.3)));
        browser.open(serve, "services/moving");
        browser.awaitText(ROWS, "50.0%", "30.0%");
        browser.pointAt(FIRST_COLUMN);
        browser.evaluate("document.querySelector('tbody a').focus()");

        serve.report(List.of(report("moving", 1, 0.2), report("moving", 2, 0.6)));

        browser.awaitText(".held", "The order is held");
        assertThat(browser.texts(ROWS).get(0)).contains("host-1", "20.0%");
        browser.pointAt("h1");
        browser.go("services/moving?sort=load");
        browser.go("services/moving?sort=-host");
        Lab.await("the other order").until(() -> browser.texts(ROWS).get(0).contains("host-2"));
        assertThat(browser.text(".held")).isEmpty();
        assertThat(browser.evaluate("document.activeElement.textContent")).isEqualTo("10.1.0.1:80");
    }

    @Test
    void findsEndpointsByLabelAndFitsAnyNameAtAnyWidth() throws IOException {
        String service = "x".repeat(200);
        String name = "W".repeat(60);
        serve.configure(service, """
                endpoints:
                  - {address: '[2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff]:65535', zone: %s, labels: {tier: gold}}
                  - {address: '10.0.0.2:80', zone: emptied}
                """.formatted(name));
        Lab.await("its table").until(() -> serve.weights(service).size() == 2);
        serve.report(List.of(Map.of(
                "service", service, "address", "10.0.0.2:80", "hostname", "h".repeat(250), "cpu", 1e9, "rps", 1e12)));
        assertThat(Commands.run(serve, "drain " + service + " 10.0.0.2:80").status())
                .isZero();
        serve.configure(service + "y", "strategy: " + name);

        browser.open(serve, "services/" + service + "?q=tier%3Dgold");
        browser.awaitText(".zones tbody tr", "emptied\tdrained");
        assertThat(browser.texts(FIRST_COLUMN)).singleElement().asString().startsWith("[2001:db8");
        browser.go("services/" + service + "?q=emptied");
        Lab.await("the search by zone").until(() -> browser.texts(FIRST_COLUMN).equals(List.of("10.0.0.2:80")));
        browser.awaitText(".events", "Drained 10.0.0.2:80.");
        Commands.awaitOutput(serve, "status " + service, "emptied", "drained", "Drained 10.0.0.2:80.");

        try {
            for (String place : List.of("services/" + service, "", "workers")) {
                browser.go(place);
                browser.awaitText(ROWS, place.equals("workers") ? "worker-1" : place.isEmpty() ? service + "y" : "hhh");
                for (int width : List.of(320, 700, 1090, 1360)) {
                    browser.resize(width, 1200);
                    assertThat(browser.overflowing()).as("at %s px", width).isEmpty();
                }
            }
        } finally {
            browser.resize(1360, 1200);
        }
    }

    @Test
    void showsRefusalsAndOtherPeoplesNamesAsText() throws IOException {
        serve.report(
                List.of(Map.of("service", "odd", "address", "[2001:db8::1]:80", "hostname", MARKUP, "zone", MARKUP)));
        serve.configure("odd", "strategy: '" + MARKUP + "'");
        try (Refuser client = new Refuser(serve.xds(), MARKUP, "odd", "no " + MARKUP)) {
            browser.open(serve, "");
            browser.awaitText(".trouble", "odd: Clients refuse", "no " + MARKUP, "odd: Its file was refused");
            assertThat(browser.texts("main img")).isEmpty();
            browser.photograph("trouble");

            browser.go("services/odd");
            browser.awaitText(ROWS, "[2001:db8::1]:80", MARKUP);
            browser.choose("[2001:db8::1]:80");
            browser.awaitText("dialog", MARKUP, "It has reported no load");
            assertThat(browser.texts("main img")).isEmpty();
            browser.press(Keys.ESCAPE);

            browser.choose("Its clients");
            browser.awaitText(ROWS, "refusing", "Refused its assignments: no " + MARKUP);
            assertThat(browser.texts(FIRST_COLUMN)).containsExactly(MARKUP);
            assertThat(browser.texts("main img")).isEmpty();
            browser.photograph("clients");

            browser.choose("Workers");
            browser.awaitText(ROWS, "worker-1", "answering");
        }
    }

    @Test
    void remembersTheDarkTheme() {
        String background = "getComputedStyle(document.body).backgroundColor";
        browser.open(serve, "workers");
        Object light = browser.evaluate(background);
        browser.choose("Dark");
        Object dark = browser.evaluate(background);
        browser.open(serve, "workers");

        assertThat(browser.evaluate(background)).isEqualTo(dark).isNotEqualTo(light);
    }

    @Test
    @Order(Order.DEFAULT + 1)
    void findsTheWorstAmongAThousandServicesAndTenThousandEndpoints() throws IOException {
        List<Map<String, Object>> reports = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            reports.add(report("small-" + i, 0, 0.3));
        }
        for (int i = 0; i < 10_000; i++) {
            reports.add(report("wide", i, i == 7777 ? 0.9 : 0.3));
        }
        serve.report(reports);
        try (Repeater again = new Repeater("reports", Duration.ofSeconds(4), () -> serve.report(reports))) {
            browser.open(serve, "");
            Lab.await("the worst to come first")
                    .untilAsserted(() ->
                            assertThat(browser.texts(FIRST_COLUMN)).hasSize(50).startsWith("wide"));
            browser.photograph("services");
            browser.press("/", "small-");
            browser.awaitText(".pager", "1–50 of 1,000");
            browser.press("99");
            browser.open(browser.url());
            Lab.await("the search")
                    .untilAsserted(() ->
                            assertThat(browser.texts(FIRST_COLUMN)).hasSize(11).contains("small-99", "small-999"));

            browser.open(serve, "services/wide");
            browser.awaitText(".pager", "1–50 of 10,000");
            browser.awaitText(ROWS + ":first-child", "host-7777", "90.0%");
            browser.photograph("wide");
            browser.open(serve, "services/wide?sort=host&page=200");
            browser.awaitText(".pager", "9,951–10,000 of 10,000");
            assertThat(browser.texts(ROWS).get(49)).contains("host-9999");
        }
    }

    @Test
    @Order(Order.DEFAULT + 3)
    void asksForATokenAndThenGivesTheFirstStepAsACommand(Lab lab) {
        String token = "a-token-for-the-dashboard-test-only";
        Path access = lab.newFile(
                "access.yaml",
                "callers: [{name: sre, rights: [read, report], services: [hello], token_file: "
                        + lab.newFile("token", token) + "}]");
        browser.open(Server.start(lab, "serve", "--access", access.toString()), "");
        browser.awaitText("#login", "Paste a token with the read right", "--access", "token_file");

        browser.press(token, Keys.ENTER);

        browser.awaitText("main", "No services yet");
        assertThat(browser.texts("#login")).isEmpty();
        assertThat(browser.url()).doesNotContain(token);

        Tools.run(lab, "env", "TOKEN=" + token, "sh", "-c", browser.text(".command pre"));
        browser.awaitText(ROWS, "hello");
    }

    private static String chartLabels() {
        return (String) browser.evaluate("[...document.querySelectorAll('.plot')].map(plot => plot.ariaLabel).join()");
    }

    private static Map<String, Object> report(String service, int n, double cpu) {
        return Map.of(
                "service",
                service,
                "address",
                "10.1." + n / 256 + "." + n % 256 + ":80",
                "hostname",
                "host-" + n,
                "cpu",
                cpu);
    }

    /** Whether the load chart's canvas has the colour that its legend gives this line. */
    private static boolean isDrawn(String line) {
        return (Boolean) browser.evaluate("""
                (line => {
                  const chart = document.querySelectorAll(".chart")[1];
                  const ink = getComputedStyle(chart.querySelector("li." + line), "::before").borderTopColor;
                  const canvas = chart.querySelector("canvas");
                  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
                  copy.drawImage(canvas, 0, 0);
                  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
                  return data.some((alpha, i) => i % 4 === 3 && alpha === 255 && `rgb(${data.slice(i - 3, i).join(", ")})` === ink);
                })(arguments[0])""", line);
    }
}
