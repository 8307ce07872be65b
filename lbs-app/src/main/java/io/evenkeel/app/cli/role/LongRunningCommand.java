package io.evenkeel.app.cli.role;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.app.cli.log.LogOptions;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.Lifetime;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParameterException;

/** A command that keeps running and logs. However it ends, all that it has opened is closed first. */
public abstract class LongRunningCommand implements Callable<Integer> {
    @Mixin
    private LogOptions log = new LogOptions();

    /** Returns when its work is over. Whatever it opens goes to the lifetime. */
    protected abstract void run(Lifetime lifetime) throws InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        log.apply();
        try (Lifetime lifetime = new Lifetime()) {
            run(lifetime);
            return ExitCode.OK;
        } catch (Failure | InvalidValueException | ParameterException e) {
            // These are the user's to mend, and are printed as one line.
            throw e;
        } catch (RuntimeException | Error e) {
            LoggerFactory.getLogger(getClass()).error("Cannot start", e);
            return ExitCode.SOFTWARE;
        }
    }
}
