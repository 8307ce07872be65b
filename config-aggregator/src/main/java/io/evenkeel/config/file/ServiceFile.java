package io.evenkeel.config.file;

import com.google.common.hash.Hashing;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What came of reading one service file.
 *
 * @param path with {@code /} between folders, as messages should show it
 * @param digest of the file's bytes
 * @param service the service that the file claims; null if it is too broken to tell
 * @param config null exactly when there are problems
 * @param blank whether the file is empty, as it is for a moment whenever a program rewrites it
 */
public record ServiceFile(
        String path,
        String digest,
        @Nullable String service,
        @Nullable ServiceConfig config,
        List<Problem> problems,
        boolean blank,
        List<UnreadKey> unread) {

    private static final Pattern EXTENSION = Pattern.compile("\\.ya?ml\\z", Pattern.CASE_INSENSITIVE);

    public ServiceFile {
        problems = List.copyOf(problems);
        unread = List.copyOf(unread);
    }

    /** One with no keys to warn of. */
    public ServiceFile(
            String path,
            String digest,
            @Nullable String service,
            @Nullable ServiceConfig config,
            List<Problem> problems,
            boolean blank) {
        this(path, digest, service, config, problems, blank, List.of());
    }

    /** A file or folder that exists but cannot be read. */
    public static ServiceFile unreadable(String path, String reason) {
        return new ServiceFile(path, "", null, null, List.of(Problem.at(1, reason, "something readable")), false);
    }

    static String digestOf(byte[] content) {
        return Hashing.sha256().hashBytes(content).toString();
    }

    /** The same files, where each that claims the service of an earlier one has a problem that names that one. */
    public static List<ServiceFile> withClashes(List<ServiceFile> files) {
        Map<String, ServiceFile> firsts = new HashMap<>();
        List<ServiceFile> checked = new ArrayList<>();
        for (ServiceFile file : files) {
            ServiceFile first = file.service == null ? null : firsts.putIfAbsent(file.service, file);
            checked.add(first == null ? file : file.clashingWith(first));
        }
        return checked;
    }

    private ServiceFile clashingWith(ServiceFile first) {
        String expected = "one file for each service, but " + first.path + " claims it too";
        return refused(new Problem(1, "service", String.valueOf(service), expected, null));
    }

    /** The same file, with one more problem and so without settings. */
    ServiceFile refused(Problem problem) {
        List<Problem> all = new ArrayList<>(problems);
        all.add(0, problem);
        return new ServiceFile(path, digest, service, null, all, blank);
    }

    public static boolean hasExtension(String path) {
        return !defaultService(path).equals(nameOf(path));
    }

    /** The service that a file at this path stands for, unless it names another. Not always a valid name. */
    public static String defaultService(String path) {
        return EXTENSION.matcher(nameOf(path)).replaceFirst("");
    }

    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
