package io.evenkeel.lab.affinity;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.evenkeel.lab.affinity.PromptTrace.Request;
import java.util.SplittableRandom;
import java.util.StringJoiner;

/** Writes a trace's request as a body. A block's id seeds its text, so prompts share text just as they share blocks. */
enum PromptText {
    /** Each block is a message: the first the system's, and then the user's and the assistant's in turn. */
    CHAT("/v1/chat/completions"),
    /** All blocks are one text. */
    COMPLETIONS("/v1/completions"),
    /** All blocks are one list of token ids. vllm-router finds no prefix in text, unless it has a real model's tokenizer. */
    TOKENS("/v1/completions");

    final String path;

    PromptText(String path) {
        this.path = path;
    }

    byte[] body(int index, Request request, int bytesPerToken) {
        StringBuilder json = new StringBuilder(
                "{\"model\":\"model\",\"stream\":true,\"stop\":[\"" + ModelServer.REQUEST_MARK + index + "\"],");
        if (this == TOKENS) {
            return json.append(tokenIds(request)).append('}').toString().getBytes(US_ASCII);
        }
        json.append(this == CHAT ? "\"messages\":[" : "\"prompt\":\"");
        int blocks = request.blocks().size();
        for (int i = 0; i < blocks; i++) {
            String role = i == 0 && blocks > 1 ? "system" : i == 0 || i % 2 == 1 ? "user" : "assistant";
            json.append(this == CHAT ? (i == 0 ? "" : ",") + "{\"role\":\"" + role + "\",\"content\":\"" : "");
            SplittableRandom letters = new SplittableRandom(request.blocks().get(i));
            for (int at = 1; at <= bytesPerToken * request.tokensOf(i); at++) {
                json.append(at % 6 == 0 ? ' ' : (char) ('a' + letters.nextInt(16)));
            }
            json.append(this == CHAT ? "\"}" : "");
        }
        return json.append(this == CHAT ? "]}" : "\"}").toString().getBytes(US_ASCII);
    }

    private static String tokenIds(Request request) {
        StringJoiner ids = new StringJoiner(",", "\"prompt\":[", "]");
        for (int i = 0; i < request.blocks().size(); i++) {
            new SplittableRandom(request.blocks().get(i))
                    .ints(request.tokensOf(i), 1, 100)
                    .forEach(id -> ids.add(Integer.toString(id)));
        }
        return ids.toString();
    }
}
