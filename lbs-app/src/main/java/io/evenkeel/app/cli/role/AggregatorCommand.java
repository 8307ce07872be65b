package io.evenkeel.app.cli.role;

import io.evenkeel.app.server.AggregatorOptions;
import io.evenkeel.app.server.ProcessOptions;
import io.evenkeel.app.server.Roles;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code evenkeel aggregator}. */
@Command(
        name = "aggregator",
        description = "Keep the routing DB's configuration in step with a folder of service files.")
public final class AggregatorCommand extends RoleCommand {
    @Mixin
    private AggregatorOptions aggregator = new AggregatorOptions();

    @Mixin
    private ProcessOptions process = new ProcessOptions();

    @Override
    Roles roles() {
        return new Roles(process, Optional.empty(), Optional.empty(), Optional.of(aggregator), Optional.empty());
    }
}
