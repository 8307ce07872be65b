package io.evenkeel.lab.affinity;

import com.google.common.collect.Lists;
import io.evenkeel.lab.affinity.PromptTrace.Request;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/** The blocks of prompts that a server still has. The least recently used go first, and of one prompt its end, as in vLLM. */
final class PrefixCache {
    private final int capacity;
    private final Set<Long> blocks = new LinkedHashSet<>();

    PrefixCache(int capacity) {
        this.capacity = capacity;
    }

    /** Takes a prompt in, and returns how many of its tokens were there already. */
    int admit(Request request) {
        int tokens = 0;
        for (int i = 0;
                i < request.blocks().size() && blocks.contains(request.blocks().get(i));
                i++) {
            tokens += request.tokensOf(i);
        }
        for (Long block : Lists.reverse(request.blocks())) {
            blocks.remove(block);
            blocks.add(block);
        }
        for (Iterator<Long> oldest = blocks.iterator(); blocks.size() > capacity; oldest.remove()) {
            oldest.next();
        }
        return tokens;
    }
}
