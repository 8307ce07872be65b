package io.evenkeel.app.admin.dashboard;

import com.google.common.io.Files;
import com.google.common.io.Resources;
import com.google.protobuf.ByteString;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** The page and its files. They hold no data, so they need no credentials: the page asks for a token if the API does. */
public final class DashboardRoutes {
    /** No inline script or style, nothing from elsewhere, and no way for a string to become markup. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    private static final List<String> FILES = List.of(
            "icon.svg",
            "style.css",
            "main.js",
            "api.js",
            "dom.js",
            "format.js",
            "parts.js",
            "place.js",
            "table.js",
            "chart.js",
            "range.js",
            "history.js",
            "trouble.js",
            "endpoints.js",
            "capacity.js",
            "services.js",
            "service.js",
            "pools.js",
            "explain.js",
            "workers.js",
            "clients.js");

    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "svg", "image/svg+xml",
            "yaml", "application/yaml");

    private DashboardRoutes() {}

    /** Reads every file now, because a route that needs no credentials must not block. */
    public static List<Route> all() {
        try {
            String uplot = "META-INF/resources/webjars/uplot/" + uplotVersion() + "/dist/";
            List<Route> routes = new ArrayList<>(List.of(
                    file("/", own("index.html")),
                    file("/openapi.yaml", Resources.getResource("io/evenkeel/app/admin/api/openapi.yaml")),
                    file("/assets/uplot.js", Resources.getResource(uplot + "uPlot.esm.js")),
                    file("/assets/uplot.css", Resources.getResource(uplot + "uPlot.min.css"))));
            for (String name : FILES) {
                routes.add(file("/assets/" + name, own(name)));
            }
            return routes;
        } catch (IOException e) {
            throw new UncheckedIOException("the dashboard is missing from the jars", e);
        }
    }

    private static Route file(String path, URL source) throws IOException {
        String type = Objects.requireNonNull(TYPES.get(Files.getFileExtension(source.getPath())));
        ApiResponse response = ApiResponse.of(200, type, ByteString.copyFrom(Resources.toByteArray(source)))
                .withHeader("Content-Security-Policy", POLICY)
                .withHeader("Referrer-Policy", "no-referrer")
                .withHeader("Cache-Control", "no-cache");
        return Route.open(path, request -> response);
    }

    private static URL own(String name) {
        return Resources.getResource(DashboardRoutes.class, name);
    }

    private static String uplotVersion() throws IOException {
        Properties pom = new Properties();
        try (InputStream in = Resources.getResource("META-INF/maven/org.webjars.npm/uplot/pom.properties")
                .openStream()) {
            pom.load(in);
        }
        return pom.getProperty("version");
    }
}
