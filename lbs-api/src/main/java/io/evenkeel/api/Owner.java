package io.evenkeel.api;

import java.util.List;
import java.util.Set;

/** A worker as a proxy sees it, whether it runs in the same process or in another. */
@FunctionalInterface
public interface Owner {
    /**
     * Takes reports. It does no I/O, but waits for a round that one of their services is running.
     *
     * @return the services that this worker does not own at present, whose reports the proxy must deliver again
     */
    Set<String> accept(List<Report> reports);
}
