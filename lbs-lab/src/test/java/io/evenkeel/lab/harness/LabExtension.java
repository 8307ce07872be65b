package io.evenkeel.lab.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
        implements ParameterResolver, TestExecutionExceptionHandler, LifecycleMethodExecutionExceptionHandler {
    private static final Namespace NAMESPACE = Namespace.create(LabExtension.class);
    private static final String OWN = "own lab";
    private static final String SHARED = "shared lab";

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Lab.class || type == Server.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        ClassArchive.share(() -> newLab("class-archive"));
        if (parameter.getParameter().getType() == Lab.class) {
            return lab(
                    context, OWN, context.getTestMethod().map(Method::getName).orElse("class"));
        }
        Lab shared = lab(context.getRoot(), SHARED, "shared");
        return context.getRoot()
                .getStore(NAMESPACE)
                .getOrComputeIfAbsent(
                        Server.class,
                        key -> Server.start(
                                shared, "serve", "--dns", Ports.free().toString()));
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
