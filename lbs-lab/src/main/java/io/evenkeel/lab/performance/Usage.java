package io.evenkeel.lab.performance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.DoubleSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a process on this Linux machine uses, as seen from outside. Sizes are in bytes. */
public record Usage(long pid) {
    static final double MIB = 1 << 20;

    /** Call before the product is first started, to use {@link #direct} on it. */
    static void trackDirectMemory() {
        Experiment.giveProduct("-XX:NativeMemoryTracking=summary");
    }

    /** Of all its threads, in user and in kernel mode. */
    public Duration cpu() {
        return ProcessHandle.of(pid).orElseThrow().info().totalCpuDuration().orElseThrow();
    }

    /** Each time it is asked, gives the mean number of cores in use since this call. */
    DoubleSupplier coresFromNow() {
        Duration before = cpu();
        Stopwatch watch = Stopwatch.createStarted();
        return () -> (double) cpu().minus(before).toNanos()
                / (double) watch.elapsed().toNanos();
    }

    /** The most that it has had resident. */
    long peakResident() {
        return 1024 * status("VmHWM");
    }

    long resident() {
        return 1024 * status("VmRSS");
    }

    long threads() {
        return status("Threads");
    }

    long descriptors() {
        try (Stream<Path> open = Files.list(Path.of("/proc/" + pid + "/fd"))) {
            return open.count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Of a JVM. Counting the objects takes a full collection. */
    long liveHeap() {
        // The histogram skips its own collection while a thread is in zlib.
        jcmd("GC.run");
        return find("(?m)^Total +\\d+ +(\\d+)", jcmd("GC.class_histogram"));
    }

    /** Of a JVM. It includes what Netty allocates by itself, which the JVM's buffer pools leave out. */
    long direct() {
        return 1024 * find("Other \\(reserved=\\d+KB, committed=(\\d+)KB", jcmd("VM.native_memory"));
    }

    private long status(String key) {
        try {
            return find(key + ":\\s+(\\d+)", Files.readString(Path.of("/proc/" + pid + "/status")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String jcmd(String command) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        try (InputStream output = new ProcessBuilder(jcmd, String.valueOf(pid), command)
                .redirectErrorStream(true)
                .start()
                .getInputStream()) {
            return new String(output.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static long find(String pattern, String text) {
        Matcher match = Pattern.compile(pattern).matcher(text);
        Preconditions.checkState(match.find(), "no %s in: %s", pattern, text);
        return Long.parseLong(match.group(1));
    }
}
