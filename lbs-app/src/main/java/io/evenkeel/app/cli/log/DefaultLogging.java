package io.evenkeel.app.cli.log;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.jul.LevelChangePropagator;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.List;

/** Logback's settings, unless the user names a file. Reading them from XML would load 700 more classes into each agent. */
public final class DefaultLogging extends ContextAwareBase implements Configurator {
    static final String APPENDER = "stderr";

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        if (System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        LevelChangePropagator julLevels = new LevelChangePropagator();
        julLevels.setContext(context);
        julLevels.start();
        context.addListener(julLevels);

        context.getLogger("io.evenkeel").setLevel(Level.toLevel(System.getenv("EVENKEEL_LOG_LEVEL"), Level.INFO));
        // These print a stack trace for every attempt to reconnect. We log an outage once, in words.
        List.of("org.apache.zookeeper", "org.apache.curator", "io.fabric8")
                .forEach(name -> context.getLogger(name).setLevel(Level.OFF));
        context.getLogger("io.etcd").setLevel(Level.ERROR);

        // A stack trace for each message that is refused for its size. The sender is told, and we log a lack of memory.
        context.getLogger("io.grpc.netty.NettyServerStream").setLevel(Level.ERROR);
        // A stack trace for each page or probe that fails. Status names the endpoint and the cause.
        List.of("reactor.netty.http.client", "reactor.netty.tcp.TcpClient")
                .forEach(name -> context.getLogger(name).setLevel(Level.OFF));
        Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.setLevel(Level.WARN);
        root.addAppender(stderr(context));
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static ConsoleAppender<ILoggingEvent> stderr(LoggerContext context) {
        PatternLayoutEncoder text = new PatternLayoutEncoder();
        text.setContext(context);
        text.setPattern("%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %msg%n");
        text.start();
        ConsoleAppender<ILoggingEvent> stderr = new ConsoleAppender<>();
        stderr.setContext(context);
        stderr.setName(APPENDER);
        stderr.setTarget("System.err");
        stderr.setEncoder(text);
        stderr.start();
        return stderr;
    }
}
