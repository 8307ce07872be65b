package io.evenkeel.lab.observe;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Server;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium, which can resolve no name, and is worked by keyboard wherever a person could. */
final class Browser implements Closeable {
    private static final int MOST_TABS = 100;

    private final Lab lab;
    private final ChromeDriver driver;

    Browser(Lab lab) {
        this.lab = lab;
        ChromeOptions options = new ChromeOptions()
                .setBinary(Peer.CHROMIUM.program())
                .addArguments(
                        "--headless",
                        // Chromium's sandbox does not start as root, which CI often is.
                        "--no-sandbox",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--no-proxy-server",
                        "--disable-background-networking",
                        "--disable-extensions",
                        "--in-process-gpu",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--window-size=1360,1200");
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "WARNING"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File(Peer.CHROMEDRIVER.program()))
                        .withTimeout(Lab.PATIENCE)
                        .build(),
                options);
    }

    /** Loads the page afresh, as someone does who was sent a link. */
    void open(String url) {
        driver.get("about:blank");
        driver.get(url);
    }

    void open(Server server, String place) {
        open("http://" + server.http() + "/#/" + place);
    }

    String url() {
        return driver.getCurrentUrl();
    }

    /** The text of each visible match. One script reads them all, so no update can come between two. */
    List<String> texts(String selector) {
        return ((List<?>) evaluate(
                        "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.innerText)",
                        selector))
                .stream().map(String::valueOf).toList();
    }

    String text(String selector) {
        return String.join("\n", texts(selector));
    }

    void awaitText(String selector, String... parts) {
        Lab.await(selector)
                .pollInterval(Duration.ofMillis(300))
                .untilAsserted(() -> assertThat(text(selector)).contains(parts));
    }

    /** Goes to another view without loading the page again. */
    void go(String place) {
        evaluate("location.hash = arguments[0]", "#/" + place);
    }

    void back() {
        driver.navigate().back();
    }

    void pointAt(String selector) {
        new Actions(driver)
                .moveToElement(driver.findElement(By.cssSelector(selector)))
                .perform();
    }

    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    /** The text of each element that reaches past its card or the window, or whose content reaches past it. */
    List<String> overflowing() {
        return ((List<?>) driver.executeAsyncScript("""
                requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](
                  [...document.querySelectorAll("html, .card, .tile, .trouble, .rows, th, td, dialog")]
                    .filter(e => e.checkVisibility() && e.scrollWidth > e.clientWidth + 1)
                    .map(e => e.tagName + ": " + e.innerText.slice(0, 60)))))"""))
                .stream().map(String::valueOf).toList();
    }

    Object evaluate(String expression, Object... arguments) {
        return driver.executeScript("return " + expression, arguments);
    }

    void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Presses Tab until the link or button with this text has the focus, and then Enter. */
    void choose(String text) {
        for (int tabs = 0; !text.equals(evaluate("document.activeElement.textContent")); tabs++) {
            assertThat(tabs).as("presses of Tab to reach " + text).isLessThan(MOST_TABS);
            press(Keys.TAB);
        }
        press(Keys.ENTER);
    }

    /** What the console has gained: uncaught errors, failed requests and breaches of the page's policy. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** Leaves a picture in the lab's folder, for a person to look at. */
    void photograph(String name) throws IOException {
        Files.write(lab.newPath(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
