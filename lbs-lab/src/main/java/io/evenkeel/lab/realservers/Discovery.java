package io.evenkeel.lab.realservers;

import java.io.IOException;

/** How Envoy learns of a fleet's servers. Neither change waits for Envoy to follow. */
interface Discovery {
    /** The name of Envoy's cluster, and the Host of its requests. */
    String cluster();

    void add(WebServer server) throws IOException;

    void remove(WebServer server) throws IOException;
}
