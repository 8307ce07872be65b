package io.evenkeel.app.cli.role;

import io.evenkeel.app.server.ProcessOptions;
import io.evenkeel.app.server.ProxyOptions;
import io.evenkeel.app.server.Roles;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code evenkeel proxy}. */
@Command(name = "proxy", description = "Take reports, and forward each to the worker that owns its service.")
public final class ProxyCommand extends RoleCommand {
    @Mixin
    private ProxyOptions proxy = new ProxyOptions();

    @Mixin
    private ProcessOptions process = new ProcessOptions();

    @Override
    Roles roles() {
        return new Roles(process, Optional.of(proxy), Optional.empty(), Optional.empty(), Optional.empty());
    }
}
