package io.evenkeel.lab.affinity;

import io.evenkeel.lab.affinity.PromptTrace.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.function.IntConsumer;

/**
 * A model of an LLM server's scheduler, with continuous batching and chunked prefill. Each step gives every running request a token,
 * and computes a chunk of the uncached prompt tokens that have waited longest. Times are the trace's, in seconds. Safe for several threads.
 */
final class ModelEngine {
    private static final int MAX_RUNNING = 64;
    private static final int CHUNK_TOKENS = 2048;
    private static final double STEP = 0.015;
    private static final double PER_RUNNING = 0.0003;

    private static final class Job {
        final Request request;
        final IntConsumer onFirstToken;
        final Runnable onLastToken;
        int cached;
        int toPrefill;
        int written;

        Job(Request request, IntConsumer onFirstToken, Runnable onLastToken) {
            this.request = request;
            this.onFirstToken = onFirstToken;
            this.onLastToken = onLastToken;
        }
    }

    private final double speed;
    private final double perToken;
    private final int cacheBlocks;
    private final PrefixCache cache;
    private final Queue<Job> waiting = new ArrayDeque<>();
    private final List<Job> running = new ArrayList<>();

    /** When the present step ends. */
    private double clock;

    /** {@code perToken} is the time that an uncached token takes at speed 1. */
    ModelEngine(double speed, double perToken, int cacheBlocks) {
        this.speed = speed;
        this.perToken = perToken;
        this.cacheBlocks = cacheBlocks;
        cache = new PrefixCache(cacheBlocks);
    }

    /** {@code onFirstToken} is given how many of the prompt's tokens were cached. */
    synchronized void submit(Request request, double now, IntConsumer onFirstToken, Runnable onLastToken) {
        advance(now);
        clock = Math.max(clock, now);
        waiting.add(new Job(request, onFirstToken, onLastToken));
    }

    synchronized void advance(double now) {
        while (clock <= now && !(running.isEmpty() && waiting.isEmpty())) {
            endStep();
            clock += beginStep() / speed;
        }
    }

    /** As vLLM's {@code /metrics} has them. Its cache use counts only the blocks of running requests. */
    synchronized String metrics() {
        double tokens = running.stream()
                .mapToDouble(job -> job.request.inputTokens() + job.written)
                .sum();
        return String.format(
                Locale.ROOT,
                """
                vllm:num_requests_running{model_name="model"} %d
                vllm:num_requests_waiting{model_name="model"} %d
                vllm:kv_cache_usage_perc{model_name="model"} %.5f
                """,
                running.size(),
                waiting.size(),
                Math.min(1, tokens / PromptTrace.BLOCK_TOKENS / cacheBlocks));
    }

    private void endStep() {
        for (Job job : running) {
            if (job.toPrefill == 0 && job.written++ == 0) {
                job.onFirstToken.accept(job.cached);
            }
            if (isDone(job)) {
                job.onLastToken.run();
            }
        }
        running.removeIf(ModelEngine::isDone);
    }

    /** Returns how long it takes at speed 1. */
    private double beginStep() {
        int room = CHUNK_TOKENS;
        for (Job job : running) {
            room -= prefill(job, room);
        }
        while (room > 0 && running.size() < MAX_RUNNING && !waiting.isEmpty()) {
            Job job = waiting.remove();
            job.cached = cache.admit(job.request);
            job.toPrefill = Math.max(1, job.request.inputTokens() - job.cached);
            room -= prefill(job, room);
            running.add(job);
        }
        return running.isEmpty() ? 0 : STEP + PER_RUNNING * running.size() + perToken * (CHUNK_TOKENS - room);
    }

    private static int prefill(Job job, int room) {
        int tokens = Math.min(room, job.toPrefill);
        job.toPrefill -= tokens;
        return tokens;
    }

    private static boolean isDone(Job job) {
        return job.written >= Math.max(1, job.request.outputTokens());
    }
}
