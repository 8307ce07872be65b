package io.evenkeel.config.merge;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Sets;
import io.evenkeel.api.Names;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Which files stand for which service. A file that can be read says so itself. A broken one is put down to the service
 * that it last stood for, or else to the one of its name; that guess never counts against a file that is sure.
 */
final class Claims {
    private final ListMultimap<String, ServiceFile> sure =
            MultimapBuilder.hashKeys().arrayListValues().build();
    private final ListMultimap<String, ServiceFile> guessed =
            MultimapBuilder.hashKeys().arrayListValues().build();
    private final List<ServiceFile> strays = new ArrayList<>();
    /** By path: the service whose last good file it was. */
    private final NavigableMap<String, ServiceConfig> lastGood = new TreeMap<>();

    Claims(Submission submission, Map<String, StoredService> stored) {
        for (StoredService service : stored.values()) {
            Accepted accepted = service.accepted();
            if (accepted != null && accepted.origin().source().equals(submission.source())) {
                // After a file's `service:` changes, the old service's tombstone has the same path.
                lastGood.merge(
                        accepted.origin().file(),
                        accepted.revision().config(),
                        (other, config) -> accepted.tombstonedUntil() == null ? config : other);
            }
        }
        for (ServiceFile file : submission.files()) {
            add(file.blank() && wouldErase(file, stored) ? refusedAsBlank(file) : file);
        }
    }

    Set<String> services() {
        return Sets.union(sure.keySet(), guessed.keySet());
    }

    List<ServiceFile> sure(String service) {
        return sure.get(service);
    }

    List<ServiceFile> guessed(String service) {
        return guessed.get(service);
    }

    /** Broken files whose errors are shown on no service. */
    List<ServiceFile> strays() {
        List<ServiceFile> all = new ArrayList<>(strays);
        Sets.intersection(guessed.keySet(), sure.keySet())
                .forEach(service -> guessed.get(service).stream()
                        .filter(file -> file.service() == null)
                        .forEach(all::add));
        return all;
    }

    private void add(ServiceFile file) {
        if (file.service() != null) {
            sure.put(file.service(), file);
        }
        if (file.config() != null) {
            return;
        }
        // The path may be that of a folder which cannot be listed. '0' is the character after '/'.
        List<ServiceConfig> before = new ArrayList<>(
                lastGood.subMap(file.path() + "/", file.path() + "0").values());
        if (lastGood.containsKey(file.path())) {
            before.add(lastGood.get(file.path()));
        }
        before.forEach(config -> guessed.put(config.service(), file));
        if (before.isEmpty() && file.service() == null) {
            String name = ServiceFile.defaultService(file.path());
            if (Names.isName(name) && ServiceFile.hasExtension(file.path())) {
                guessed.put(name, file);
            } else {
                strays.add(file);
            }
        }
    }

    /** An empty file is valid, but over real settings it is far more likely a failed write than a wish. */
    private boolean wouldErase(ServiceFile blank, Map<String, StoredService> stored) {
        ServiceConfig before = lastGood.get(blank.path());
        if (before == null && stored.containsKey(blank.service())) {
            before = stored.get(blank.service()).config().orElse(null);
        }
        return before != null && !before.equals(blank.config());
    }

    private static ServiceFile refusedAsBlank(ServiceFile file) {
        Problem problem = Problem.at(1, "an empty file", "settings; to go back to the defaults, write {} in it");
        return new ServiceFile(file.path(), file.digest(), null, null, List.of(problem), true);
    }
}
