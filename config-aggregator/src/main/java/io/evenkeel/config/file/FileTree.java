package io.evenkeel.config.file;

import io.evenkeel.api.yaml.Document;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the service files under a folder: {@code *.yaml} and {@code *.yml}, through subfolders and symbolic links.
 * Hidden names are passed over, which leaves out {@code .git}, editors' lock files and the versioned folders behind a
 * ConfigMap's links.
 */
public final class FileTree {
    private static final int MAX_NAMES = 200_000;

    /**
     * A service file, or a subfolder that cannot be listed and so may hide some.
     *
     * @param stamp null if there is a {@code fault}
     */
    public record Entry(
            String path,
            Path location,
            @Nullable Stamp stamp,
            @Nullable String fault) {

        /** Reads just enough of an oversized file for the parser to refuse it. */
        public byte[] read() throws IOException {
            if (fault != null) {
                throw new IOException(fault);
            }
            try (InputStream in = Files.newInputStream(location)) {
                return in.readNBytes(Document.MAX_BYTES + 1);
            }
        }
    }

    /** Differs once a file is written, replaced or has its permissions changed, even if its mtime is put back. */
    public record Stamp(@Nullable Object identity, long size, Instant changed, boolean folder, boolean regular) {
        static Stamp of(Path location) throws IOException {
            boolean unix =
                    location.getFileSystem().supportedFileAttributeViews().contains("unix");
            Map<String, Object> read = Files.readAttributes(
                    location,
                    unix
                            ? "unix:fileKey,size,isDirectory,isRegularFile,ctime"
                            : "fileKey,size,isDirectory,isRegularFile,lastModifiedTime");
            return new Stamp(
                    read.get("fileKey"),
                    (Long) Objects.requireNonNull(read.get("size")),
                    ((FileTime) Objects.requireNonNull(read.get(unix ? "ctime" : "lastModifiedTime"))).toInstant(),
                    Boolean.TRUE.equals(read.get("isDirectory")),
                    Boolean.TRUE.equals(read.get("isRegularFile")));
        }
    }

    private final List<Entry> found = new ArrayList<>();
    private final Set<Object> visited = new HashSet<>();
    private int names;

    private FileTree() {}

    /**
     * In a fixed order.
     *
     * @param prefix put before each path within the folder; empty, or ending in {@code /}
     * @throws IOException if the folder itself cannot be listed
     */
    public static List<Entry> list(Path folder, String prefix) throws IOException {
        FileTree tree = new FileTree();
        tree.walk(folder, Stamp.of(folder), prefix);
        if (tree.names > MAX_NAMES) {
            throw new IOException("it holds more than " + MAX_NAMES + " files and folders");
        }
        return tree.found;
    }

    /** The cause alone: the JDK's messages for the usual ones are nothing but the path. */
    public static String reason(IOException e) {
        if (e instanceof NoSuchFileException) {
            return "no such file or folder";
        } else if (e instanceof AccessDeniedException) {
            return "permission denied";
        } else if (e instanceof NotDirectoryException) {
            return "not a folder";
        }
        return e instanceof FileSystemException known && known.getReason() != null
                ? known.getReason()
                : String.valueOf(e.getMessage());
    }

    /** Each folder is entered once, however many links lead to it, so a loop of links ends. */
    private void walk(Path folder, Stamp stamp, String prefix) throws IOException {
        if (!visited.add(stamp.identity() != null ? stamp.identity() : folder.toRealPath())) {
            return;
        }
        List<Path> children = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(folder)) {
            for (Path child : stream) {
                if (++names > MAX_NAMES) {
                    return;
                }
                children.add(child);
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
        children.sort(null);
        for (Path child : children) {
            String name = child.getFileName().toString();
            if (!name.startsWith(".") && !name.startsWith("#") && !name.equals("lost+found")) {
                visit(child, prefix + name);
            }
        }
    }

    private void visit(Path location, String path) {
        boolean yaml = ServiceFile.hasExtension(path);
        try {
            Stamp stamp = Stamp.of(location);
            if (stamp.folder()) {
                walk(location, stamp, path + "/");
            } else if (yaml) {
                // Opening a pipe would block for ever.
                found.add(
                        stamp.regular()
                                ? new Entry(path, location, stamp, null)
                                : new Entry(path, location, null, "not a regular file"));
            }
        } catch (NoSuchFileException e) {
            if (yaml && Files.isSymbolicLink(location)) {
                found.add(new Entry(path, location, null, "a link to nothing"));
            }
        } catch (IOException e) {
            if (yaml || !Files.isSymbolicLink(location) || Files.isDirectory(location)) {
                found.add(new Entry(path, location, null, reason(e)));
            }
        }
    }
}
