package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Program;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Runs a test's methods in a second JVM, which all such tests share, in {@link OwnNetwork}. A method may take a {@link Lab}
 * and nothing else.
 */
final class InOwnNetwork implements InvocationInterceptor {
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(InOwnNetwork.class);
    private static final String MISSING = "Skipped: ";

    @Override
    public void interceptBeforeEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws IOException {
        interceptTestMethod(invocation, call, context);
    }

    @Override
    public void interceptAfterAllMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws IOException {
        interceptTestMethod(invocation, call, context);
    }

    @Override
    public void interceptTestMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws IOException {
        invocation.skip();
        ExtensionContext.Store store = context.getRoot().getStore(NAMESPACE);
        Lab lab = store.getOrComputeIfAbsent(Lab.class, key -> newLab("own-network"), Lab.class);
        Program jvm = store.getOrComputeIfAbsent(Program.class, key -> start(lab), Program.class);
        Path result = lab.newPath("result");
        synchronized (jvm) {
            jvm.tell(String.join(
                    "\t",
                    context.getUniqueId(),
                    call.getTargetClass().getName(),
                    call.getExecutable().getName(),
                    result.toString()));
        }
        Lab.await(call.getExecutable().getName())
                .atMost(Lab.PATIENCE.multipliedBy(4))
                .until(() -> {
                    jvm.requireAlive();
                    return Files.exists(result);
                });
        String failure = Files.readString(result);
        assumeTrue(!failure.startsWith(MISSING) || isCi(), failure);
        if (!failure.isEmpty()) {
            throw new AssertionError(failure);
        }
    }

    private static Program start(Lab lab) {
        Program probe = lab.start("unshare", Map.of(), OwnNetwork.command("true"));
        assumeTrue(probe.awaitExit() == 0 || isCi(), () -> "cannot make a network namespace: " + probe.log());
        return lab.converse("jvm", Map.of(), OwnNetwork.java(lab.newPath("file").getParent(), InOwnNetwork.class));
    }

    /** The second JVM. For each line of its input it runs a method, and writes the failure, or nothing, to a file. */
    public static void main(String[] arguments) {
        // Only this goes to its log. Nobody reads the other, which would fill up.
        System.setOut(System.err);
        Map<String, Object> tests = new ConcurrentHashMap<>();
        new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(line -> {
            List<String> words = Splitter.on('\t').splitToList(line);
            Class<?> type = ReflectionSupport.tryToLoadClass(words.get(1)).getOrThrow(IllegalStateException::new);
            Method method = Stream.of(type.getDeclaredMethods())
                    .filter(candidate -> candidate.getName().equals(words.get(2)))
                    .findFirst()
                    .orElseThrow();
            Object test = tests.computeIfAbsent(words.get(0), id -> ReflectionSupport.newInstance(type));
            new Thread(() -> answer(test, method, Path.of(words.get(3)))).start();
        });
    }

    private static void answer(Object test, Method method, Path result) {
        try {
            Files.move(Files.writeString(Path.of(result + ".part"), failureOf(test, method)), result);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String failureOf(Object test, Method method) throws IOException {
        try (Lab lab = newLab(method.getName())) {
            try {
                ReflectionSupport.invokeMethod(
                        method,
                        test,
                        Stream.of(lab).limit(method.getParameterCount()).toArray());
                return "";
            } catch (Peer.NotInstalledException e) {
                return MISSING + e.getMessage();
            } catch (Exception | Error e) {
                return Throwables.getStackTraceAsString(e) + lab.logs();
            }
        }
    }

    private static Lab newLab(String name) {
        try {
            Path labs = Files.createDirectories(Path.of(System.getProperty("evenkeel.labs", "target/labs")));
            return new Lab(Files.createTempDirectory(labs.toAbsolutePath(), name + "-"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isCi() {
        return "true".equals(System.getenv("CI"));
    }
}
