package io.evenkeel.db;

import com.google.protobuf.UnsafeByteOperations;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.proto.SavedProtos.SavedFolder;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Every routing table as of one revision, in one file with a checksum. It is replaced whole, so its revision is as true as a
 * watch's, and a client that has seen later tables can tell.
 *
 * @param origin names the store and the way to it. A file of another origin is not read.
 */
public record TablesFile(Path path, String origin) {
    private static final TableCodec TABLES = new TableCodec();
    private static final StoreKey KEY = new StoreKey("saved", "tables");

    private static final Codec<SavedFolder> FOLDER = new Codec<>() {
        @Override
        public int format() {
            return TABLES.format();
        }

        @Override
        public byte[] encode(SavedFolder folder) {
            return folder.toByteArray();
        }

        @Override
        public SavedFolder decode(int format, byte[] bytes) throws IOException {
            return SavedFolder.parseFrom(bytes);
        }
    };

    /** {@code tables} is the whole folder, as a watch's first batch is. */
    public record Saved(Changes<RoutingTable> tables, Instant at) {}

    public void write(Saved saved) throws IOException {
        Changes<RoutingTable> tables = saved.tables();
        SavedFolder.Builder folder = SavedFolder.newBuilder()
                .setOrigin(origin)
                .setIdentity(tables.identity())
                .setRevision(tables.revision())
                .setSavedAtMillis(saved.at().toEpochMilli())
                .addAllUnreadable(tables.unreadable().keySet());
        for (Stored<RoutingTable> table : tables.put().values()) {
            folder.addValuesBuilder()
                    .setRevision(table.revision())
                    .setTable(UnsafeByteOperations.unsafeWrap(TABLES.encode(table.value())));
        }
        Files.createDirectories(path.toAbsolutePath().getParent());
        Path partial = path.resolveSibling(path.getFileName() + ".partial");
        try (FileOutputStream out = new FileOutputStream(partial.toFile())) {
            Envelopes.seal(Envelopes.encode(KEY, FOLDER, folder.build())).writeTo(out);
            out.getFD().sync();
        }
        Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Empty if there is no file. One that must not be served throws, with a message that completes "the file". */
    public Optional<Saved> read() throws IOException {
        SavedFolder folder;
        try {
            Entry bytes = new Entry(UnsafeByteOperations.unsafeWrap(Files.readAllBytes(path)), 0);
            folder = Envelopes.decode(KEY, 0, Envelopes.open(KEY, bytes), FOLDER);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (UnreadableValueException e) {
            throw new IOException(e.newer() ? "is from a later release" : "is damaged", e);
        } catch (IOException e) {
            throw new IOException("cannot be read (" + e + ")", e);
        }
        if (!folder.getOrigin().equals(origin)) {
            throw new IOException("was saved under other --store or --datacenter flags");
        }
        Map<String, Stored<RoutingTable>> tables = new HashMap<>();
        for (SavedFolder.Value value : folder.getValuesList()) {
            RoutingTable table = decode(value);
            tables.put(table.service(), new Stored<>(table, value.getRevision()));
        }
        Map<String, UnreadableValueException> unreadable = new HashMap<>();
        for (String service : folder.getUnreadableList()) {
            unreadable.put(
                    service,
                    UnreadableValueException.damaged(new StoreKey("folders/tables", service), 0, "when it was saved"));
        }
        return Optional.of(new Saved(
                new Changes<>(folder.getIdentity(), folder.getRevision(), tables, Set.of(), unreadable),
                Instant.ofEpochMilli(folder.getSavedAtMillis())));
    }

    private static RoutingTable decode(SavedFolder.Value value) throws IOException {
        try {
            return TABLES.decode(TABLES.format(), value.getTable().toByteArray());
        } catch (IOException | RuntimeException e) {
            throw new IOException("has a table that this release cannot read", e);
        }
    }
}
