package io.evenkeel.agent;

import com.google.common.base.Splitter;
import io.evenkeel.api.InvalidValueException;
import java.util.List;

/** The GPUs that an endpoint uses, all by index or all by UUID. None means every one. */
record Gpus(List<String> ids) {
    static final Gpus ALL = new Gpus(List.of());

    static Gpus parse(String field, String text) {
        List<String> ids =
                Splitter.on(',').trimResults().splitToStream(text).distinct().toList();
        if (!ids.stream().allMatch(id -> id.matches("[0-9]+"))
                && !ids.stream().allMatch(id -> id.matches("GPU-[0-9a-f-]+"))) {
            throw new InvalidValueException(field, text, "indexes such as 0,1, or UUIDs as `nvidia-smi -L` shows them");
        }
        return new Gpus(ids);
    }

    /** What to say of a source that lists too few. */
    String missing() {
        return ids.isEmpty() ? "it lists no GPU" : "it does not list all of " + ids;
    }

    boolean includes(String index, String uuid) {
        return ids.isEmpty() || ids.contains(index) || ids.contains(uuid);
    }
}
