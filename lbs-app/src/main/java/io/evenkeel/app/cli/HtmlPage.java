package io.evenkeel.app.cli;

import com.google.common.html.HtmlEscapers;
import java.math.BigDecimal;
import java.math.MathContext;

/** What the commands' HTML pages have in common. They have no script and make no outside request. */
public final class HtmlPage {
    private static final String STYLE = """
            :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
            body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
            h1 { font-size: 1.4rem } h2 { font-size: 1.1rem; margin: 2rem 0 0 }
            table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
            """;

    private HtmlPage() {}

    /** A page up to its heading. {@code style} is added to the common one. */
    public static String opening(String title, String style) {
        String heading = escape(title);
        return "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                + "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                + "<title>" + heading + "</title>\n<style>\n" + STYLE + style + "</style>\n<h1>" + heading + "</h1>\n";
    }

    /** An axis's step: 1, 2 or 5 times a power of ten, such that there are at most {@code most} in the span. */
    public static double tick(double span, int most) {
        double power = Math.pow(10, Math.floor(Math.log10(span / most)));
        double multiple = span / most / power;
        return power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
    }

    /** With no exponent, and no digits that come from rounding. */
    public static String plain(double number) {
        return new BigDecimal(number, MathContext.DECIMAL32)
                .stripTrailingZeros()
                .toPlainString();
    }

    public static String escape(String text) {
        return HtmlEscapers.htmlEscaper().escape(text);
    }
}
