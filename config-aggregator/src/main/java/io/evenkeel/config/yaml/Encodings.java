package io.evenkeel.config.yaml;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;

/** Tells a file's encoding from its first bytes, as section 5.2 of YAML 1.2 lays down. */
public final class Encodings {
    /** Stands for bytes that could not be decoded. They do no harm in a comment, and are refused in a value. */
    static final char UNDECODABLE = '\uFFFD';

    private Encodings() {}

    /** The text as it is, but for a byte-order mark at its start. */
    public static String text(byte[] bytes) {
        String text = new String(bytes, charset(bytes));
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    /** The text, without byte-order marks and with every line ending in LF. */
    static String decode(byte[] bytes) {
        return text(bytes).replace("\uFEFF", "").replace("\r\n", "\n").replace('\r', '\n');
    }

    private static Charset charset(byte[] bytes) {
        if (bytes.length < 2) {
            return UTF_8;
        }
        boolean littleEndian = bytes[1] == 0 || (bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE);
        if (bytes.length >= 4 && bytes[0] == 0 && bytes[1] == 0) {
            return Charset.forName("UTF-32BE");
        }
        if (bytes.length >= 4 && littleEndian && bytes[2] == 0 && bytes[3] == 0) {
            return Charset.forName("UTF-32LE");
        }
        if (bytes[0] == 0 || (bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF)) {
            return UTF_16BE;
        }
        return littleEndian ? UTF_16LE : UTF_8;
    }
}
