package io.evenkeel.lab.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.opentest4j.TestAbortedException;

/**
 * Gives a test its own {@link Lab}, and prints the logs if it fails. One that {@code @BeforeAll} asks for serves the whole class. A test may also ask for a {@link Server}: one
 * {@code serve} that all tests share, which they must not break, and on which each uses service names of its own.
 */
public final class LabExtension
        implements BeforeAllCallback,
                ParameterResolver,
                TestExecutionExceptionHandler,
                LifecycleMethodExecutionExceptionHandler {
    private static final Namespace NAMESPACE = Namespace.create(LabExtension.class);
    private static final String OWN = "own lab";
    private static final String SHARED = "shared lab";
    private static final CpuGate GATE = new CpuGate();

    @Override
    public void beforeAll(ExtensionContext context) throws InterruptedException {
        // First, or the gate would take the classes that wait for the archive for classes that need no CPU.
        ClassArchive.share(() -> newLab("class-archive"));
        context.getStore(NAMESPACE).put(GATE, GATE.enter());
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Lab.class || type == Server.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (parameter.getParameter().getType() == Lab.class) {
            return lab(
                    context, OWN, context.getTestMethod().map(Method::getName).orElse("class"));
        }
        Lab shared = lab(context.getRoot(), SHARED, "shared");
        SharedServer server = context.getRoot()
                .getStore(NAMESPACE)
                .getOrComputeIfAbsent(SharedServer.class, key -> new SharedServer(shared), SharedServer.class);
        return context.getStore(NAMESPACE)
                .getOrComputeIfAbsent(SharedServer.Use.class, key -> server.use(), SharedServer.Use.class)
                .server();
    }

    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        String test =
                context.getTestMethod().map(method -> method.getName() + " ").orElse("") + context.getDisplayName();
        if (failure instanceof Peer.NotInstalledException && !"true".equals(System.getenv("CI"))) {
            System.err.println("Skipped " + test + ": " + failure.getMessage());
            throw new TestAbortedException(failure.getMessage());
        }
        System.err.print(Stream.of(OWN, SHARED)
                .map(key -> context.getStore(NAMESPACE).get(key, Lab.class))
                .filter(Objects::nonNull)
                .map(Lab::logs)
                .collect(Collectors.joining("", "==== Logs of " + test + "\n", "")));
        throw failure;
    }

    @Override
    public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        handleTestExecutionException(context, failure);
    }

    @Override
    public void handleBeforeEachMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        handleTestExecutionException(context, failure);
    }

    /** JUnit closes what is in a store when its context ends. */
    private static Lab lab(ExtensionContext context, String key, String name) {
        return context.getStore(NAMESPACE).getOrComputeIfAbsent(key, unused -> newLab(name), Lab.class);
    }

    private static Lab newLab(String name) {
        try {
            Path labs = Files.createDirectories(Path.of(System.getProperty("evenkeel.labs", "target/labs")));
            return new Lab(Files.createTempDirectory(labs, name + "-"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
