package io.evenkeel.app.cli.log;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The flags of a command that keeps running and logs. */
public final class LogOptions {
    enum Format {
        TEXT,
        JSON
    }

    enum Threshold {
        ERROR,
        WARN,
        INFO,
        DEBUG
    }

    @Option(names = "--log-format", paramLabel = "text|json", description = "Of standard error. Default: text.")
    private Format format = Format.TEXT;

    @Option(names = "--log-level", paramLabel = "LEVEL", description = "error, warn, info or debug. Default: info.")
    private @Nullable Threshold level;

    /** Call before anything is logged. */
    public void apply() {
        if (!(LoggerFactory.getILoggerFactory() instanceof LoggerContext context)) {
            return;
        }
        if (level != null) {
            context.getLogger("io.evenkeel").setLevel(Level.valueOf(level.name()));
        }
        if (level == Threshold.ERROR) {
            context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.ERROR);
        }
        if (format == Format.JSON
                && context.getLogger(Logger.ROOT_LOGGER_NAME).getAppender(DefaultLogging.APPENDER)
                        instanceof OutputStreamAppender<ILoggingEvent> stderr) {
            stderr.setEncoder(new JsonLines());
        }
    }
}
