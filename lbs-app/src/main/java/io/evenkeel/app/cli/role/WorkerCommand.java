package io.evenkeel.app.cli.role;

import io.evenkeel.app.server.ProcessOptions;
import io.evenkeel.app.server.ProxyOptions;
import io.evenkeel.app.server.Roles;
import io.evenkeel.app.server.WorkerOptions;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code evenkeel worker}. */
@Command(name = "worker", description = "Own a share of the services, and serve all of them over xDS.")
public final class WorkerCommand extends RoleCommand {
    @Mixin
    private WorkerOptions worker = new WorkerOptions(System.getenv());

    @Mixin
    private ProxyOptions proxy = new ProxyOptions();

    @Mixin
    private ProcessOptions process = new ProcessOptions();

    @Override
    Roles roles() {
        return new Roles(process, Optional.of(proxy), Optional.of(worker), Optional.empty(), Optional.empty());
    }
}
