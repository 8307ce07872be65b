package io.evenkeel.lab.affinity;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.lab.harness.Http;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Requests in Mooncake's format, which has an id for each block of a prompt. Equal ids stand for equal prefixes. */
record PromptTrace(List<Request> requests) {
    static final int BLOCK_TOKENS = 512;

    /** Times are the trace's own, in seconds. */
    record Request(double time, int inputTokens, int outputTokens, List<Long> blocks) {
        int tokensOf(int block) {
            return Math.max(1, Math.min(BLOCK_TOKENS, inputTokens - block * BLOCK_TOKENS));
        }
    }

    static PromptTrace read(Path file) throws IOException {
        try (Stream<String> lines = Files.lines(file)) {
            return new PromptTrace(lines.filter(line -> !line.isBlank())
                    .map(Http::json)
                    .map(json -> new Request(
                            json.required("timestamp").asDouble() / 1000,
                            json.required("input_length").asInt(),
                            json.required("output_length").asInt(),
                            json.required("hash_ids")
                                    .valueStream()
                                    .map(JsonNode::asLong)
                                    .toList()))
                    .toList());
        }
    }

    double seconds() {
        return requests.get(requests.size() - 1).time();
    }

    /** The first tenth fills caches and teaches the routers. */
    boolean isMeasured(Request request) {
        return request.time() >= seconds() / 10;
    }

    double tokensPerSecond() {
        return requests.stream().mapToDouble(Request::inputTokens).sum() / seconds();
    }

    /** The fraction of the measured tokens that one cache of this many blocks would have had. */
    double hitRate(int blocks) {
        PrefixCache cache = new PrefixCache(blocks);
        double cached = 0;
        double all = 0;
        for (Request request : requests) {
            int hit = cache.admit(request);
            cached += isMeasured(request) ? hit : 0;
            all += isMeasured(request) ? request.inputTokens() : 0;
        }
        return cached / all;
    }
}
