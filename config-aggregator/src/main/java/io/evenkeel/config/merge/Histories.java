package io.evenkeel.config.merge;

import io.evenkeel.api.Limits;
import io.evenkeel.config.file.ListedLimit;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.EncodedRevision;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredSettings;
import java.util.ArrayList;
import java.util.List;

/**
 * The revisions that services have had. Only those numbered below a service's current one count: any other was left by a
 * write that did not finish, or by an earlier service of that name.
 */
public final class Histories {
    static final int MAX_REVISIONS = 20;
    /** Over all of one service's earlier revisions, so that a very long list keeps fewer of them. */
    private static final int MAX_ENDPOINTS = 2 * Limits.ENDPOINTS_PER_SERVICE;

    private static final int FEW_ENDPOINTS = 100;

    private final Folder<List<Revision>> folder;
    private final Folder<List<EncodedRevision>> encoded;

    public Histories(StoredSettings config) {
        this.folder = config.histories();
        this.encoded = config.encodedHistories();
    }

    /** Oldest first. Throws {@link UnreadableValueException} rather than show a damaged history as a short one. */
    public List<Revision> before(Revision current) {
        return before(
                current,
                folder.get(current.config().service()).map(Stored::value).orElse(List.of()));
    }

    public static List<Revision> before(Revision current, List<Revision> stored) {
        return stored.stream()
                .filter(revision -> revision.number() < current.number())
                .toList();
    }

    /** Adds a revision that is about to be replaced. Doing so twice, or late, changes nothing. */
    void archive(Revision revision) {
        if (ListedLimit.count(revision.config()) <= FEW_ENDPOINTS) {
            append(revision);
            return;
        }
        // A push changes many services at once, and a long list takes tens of megabytes to encode.
        synchronized (this) {
            append(revision);
        }
    }

    private void append(Revision revision) {
        String service = revision.config().service();
        Stored<List<EncodedRevision>> stored = read(encoded, service);
        if (stored.value().stream().anyMatch(earlier -> earlier.is(revision))) {
            return;
        }
        List<EncodedRevision> history = new ArrayList<>(stored.value());
        history.removeIf(earlier -> earlier.number() >= revision.number());
        history.add(EncodedRevision.of(revision));
        while (history.size() > MAX_REVISIONS
                || history.stream().mapToInt(EncodedRevision::endpoints).sum() > MAX_ENDPOINTS) {
            history.remove(0);
        }
        encoded.put(service, history, Condition.atRevision(stored.revision()));
    }

    public void replace(String service, List<Revision> history) {
        Stored<List<Revision>> stored = read(folder, service);
        if (history.isEmpty() && stored.revision() != 0) {
            folder.delete(service, Condition.atRevision(stored.revision()));
        } else if (!history.equals(stored.value())) {
            folder.put(service, history, Condition.atRevision(stored.revision()));
        }
    }

    /** A history that cannot be read starts afresh. It must not stand in the way of a change. */
    private static <T> Stored<List<T>> read(Folder<List<T>> folder, String service) {
        try {
            return folder.get(service).orElse(new Stored<>(List.of(), 0));
        } catch (UnreadableValueException e) {
            return new Stored<>(List.of(), e.revision());
        }
    }
}
