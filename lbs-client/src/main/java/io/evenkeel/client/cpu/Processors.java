package io.evenkeel.client.cpu;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Sets of processors, as cpusets and affinity masks give them. */
final class Processors {
    /** Linux allows 8,192. */
    private static final int MOST = 1 << 16;

    private Processors() {}

    /** A list such as {@code 0-3,8}. */
    static BitSet parse(Path file, String list) throws IOException {
        BitSet processors = new BitSet();
        for (String range : KernelFiles.COMMAS.split(list)) {
            int dash = range.indexOf('-');
            long first = KernelFiles.number(file, dash < 0 ? range : range.substring(0, dash));
            long last = KernelFiles.number(file, range.substring(dash + 1));
            if (last < first || last >= MOST) {
                throw new IOException(file + " is not a list of processors");
            }
            processors.set((int) first, (int) last + 1);
        }
        return processors;
    }

    /** A mask can name processors that the machine has room for and lacks. A sandbox may not say which those are. */
    static BitSet online(Path root) throws IOException {
        Path file = root.resolve("sys/devices/system/cpu/online");
        Optional<String> list = KernelFiles.readIfPresent(file);
        return parse(file, list.isPresent() ? list.get() : allowedList(root.resolve("proc/self")));
    }

    /**
     * How many of the {@code available} some thread of these processes may run on. A server that pins each thread to its own
     * has them all. It is all of them if no process can be read.
     */
    static int usableBy(Path root, List<Long> pids, BitSet available) throws IOException {
        BitSet usable = new BitSet();
        for (long pid : pids) {
            Path process = root.resolve("proc/" + pid);
            if (addAllowed(process, available, usable)) {
                break;
            }
            try (DirectoryStream<Path> threads = Files.newDirectoryStream(process.resolve("task"))) {
                for (Path thread : threads) {
                    if (addAllowed(thread, available, usable)) {
                        break;
                    }
                }
            } catch (NoSuchFileException | DirectoryIteratorException e) {
                // It has just ended.
            }
        }
        return Math.max(1, (usable.isEmpty() ? available : usable).cardinality());
    }

    /** Returns whether there is no more to find. */
    private static boolean addAllowed(Path task, BitSet available, BitSet usable) throws IOException {
        try {
            usable.or(parse(task, allowedList(task)));
        } catch (IOException e) {
            if (Files.exists(task.resolve("status"))) {
                throw e;
            }
        }
        usable.and(available);
        return usable.equals(available);
    }

    private static String allowedList(Path task) throws IOException {
        return KernelFiles.field(task.resolve("status"), "Cpus_allowed_list:");
    }
}
