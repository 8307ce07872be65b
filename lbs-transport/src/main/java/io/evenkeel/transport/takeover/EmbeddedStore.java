package io.evenkeel.transport.takeover;

import java.nio.file.Path;

/** Where a process runs a store of its own, which its successor takes over with the sockets. */
public record EmbeddedStore(Path folder, int port) {}
